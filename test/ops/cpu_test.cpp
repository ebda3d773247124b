// Every instruction set that this CPU has, called directly so that no fallback can pass, against
// the reference definitions in fp64.
#include "ops/cpu.hpp"

#include "ops/fused_lddt.hpp"
#include "ops/reference.hpp"
#include "ops/support.hpp"

namespace stemloop::ops {
namespace {

using test::agrees;
using test::wide;

template <typename Check>
void for_each_build(const Check& check) {
  for (const kernels::CpuKernels* kernels : kernels::supported_kernels()) {
    for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
      SCOPED_TRACE(testing::Message() << kernels->name << ", " << dtype);
      at::manual_seed(7);
      check(CpuOps(*kernels), dtype);
    }
  }
}

AttentionInputs wide(const AttentionInputs& in) {
  return {wide(in.q), wide(in.k), wide(in.v), wide(in.gate), wide(in.bias), in.heads};
}

Tensor gated(const CpuOps& cpu, const Tensor& x, const Tensor& logits) {
  Tensor out = at::empty(x.sizes(), x.options());
  cpu.gate(out, x, logits);
  return out;
}

TEST(CpuKernels, NormsMatchOnStridedAndBroadcastRows) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    for (const int64_t width : {3, 16, 24, 449}) {
      const Tensor x = (3 + at::randn({2, 5, 7, width})).to(dtype).transpose(1, 2);
      const Tensor weight = at::randn({width});
      const Tensor bias = at::randn({width});
      EXPECT_TRUE(agrees(cpu.layer_norm(x, weight, bias, dtype, 1e-5),
                         reference::layer_norm(wide(x), wide(weight), wide(bias), 1e-5)));
      EXPECT_TRUE(agrees(cpu.rms_norm(x, weight, dtype, 1e-5),
                         reference::rms_norm(wide(x), wide(weight), 1e-5)));
      const Tensor scale = at::randn({2, 1, 5, width}, dtype);
      EXPECT_TRUE(agrees(cpu.layer_norm(x, scale, scale, dtype, 1e-5),
                         (reference::layer_norm(wide(x), {}, {}, 1e-5) + 1) * wide(scale)));
    }
  });
}

TEST(CpuKernels, GatesAndResidualsMatch) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    const Tensor ab = 30 * at::randn({2, 3, 5, 74}, dtype);
    const auto halves = ab.chunk(2, -1);
    EXPECT_TRUE(agrees(cpu.swiglu(ab), reference::swiglu(wide(ab))));
    EXPECT_TRUE(
        agrees(gated(cpu, halves[0], halves[1]), reference::gate(wide(halves[0]), wide(halves[1]))));
    const Tensor stream = at::randn({2, 5, 3, 37}).transpose(1, 2);
    const Tensor scale = at::randn({2, 1, 5, 37}, dtype);
    const Tensor expected = reference::accumulate(wide(stream), wide(halves[0]), wide(scale));
    cpu.accumulate(stream, halves[0], scale);
    EXPECT_TRUE(agrees(stream, expected));
  });
}

TEST(CpuKernels, RectifiedMeanMatchesUnevenRuns) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    const Tensor x = at::randn({2, 3, 32, 21}, dtype);
    const Runs runs{at::tensor({0L, 1L, 24L, 0L, 9L, 10L}).view({2, 3}),
                    at::tensor({1L, 23L, 8L, 9L, 1L, 4L}).view({2, 3}), 23};
    EXPECT_TRUE(agrees(cpu.rectified_mean(x, runs), reference::rectified_mean(wide(x), runs)));
  });
}

TEST(CpuKernels, AttentionMatchesAcrossTileEdges) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    for (const auto& [length, head_size] : {std::pair{1, 32}, {17, 24}, {64, 48}, {107, 10}}) {
      SCOPED_TRACE(length);
      const auto parts = at::randn({2, 3, length, 8L * head_size}, dtype).chunk(4, -1);
      AttentionInputs in{
          parts[0], parts[1], parts[2], parts[3], at::randn({2, 2, length, length}, dtype), 2};
      EXPECT_TRUE(agrees(cpu.attention(in), reference::attention(wide(in))));
      in.gate = in.bias = Tensor();
      EXPECT_TRUE(agrees(cpu.attention(in), reference::attention(wide(in))));
    }
  });
}

TEST(CpuKernels, WindowAttentionMatchesAtBothEnds) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    for (const int64_t windows : {1, 6}) {
      const auto parts = at::randn({2, 3, 32 * windows, 128}, dtype).chunk(4, -1);
      const AttentionInputs in{
          parts[0], parts[1], parts[2], parts[3], at::randn({2, windows, 2, 32, 128}, dtype), 2};
      EXPECT_TRUE(agrees(cpu.window_attention(in), reference::window_attention(wide(in))));
    }
  });
}

TEST(CpuKernels, TriangleProductMatchesAcrossBlockEdges) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    for (const int64_t n : {1, 7, 48, 101}) {
      const Tensor left = at::randn({2, n, (n + 1) / 2, 20}, dtype).transpose(1, 2);
      const Tensor right = at::randn({2, n + 3, n, 20}, dtype);
      EXPECT_TRUE(agrees(cpu.triangle_product(left, right),
                         at::einsum("bikc,bjkc->bijc", {wide(left), wide(right)})))
          << n;
    }
  });
}

TEST(CpuKernels, SmoothLddtMatchesWithItsGradient) {
  for_each_build([](const CpuOps& cpu, at::ScalarType) {
    const test::LddtCase c(45);
    const Tensor x = c.x.clone().requires_grad_();
    const Tensor wide_x = wide(c.x).requires_grad_();
    const Tensor actual = fused_smooth_lddt(x, c.truth, c.radius,
                                            [&](const auto& problem) { cpu.smooth_lddt(problem); });
    const Tensor expected = reference::smooth_lddt(wide_x, wide(c.truth), wide(c.radius));
    EXPECT_TRUE(agrees(actual, expected));
    actual.square().sum().backward();
    expected.square().sum().backward();
    EXPECT_TRUE(agrees(x.grad(), wide_x.grad()));
  });
}

TEST(CpuKernels, NanIsNeverTurnedIntoANumber) {
  for_each_build([](const CpuOps& cpu, at::ScalarType dtype) {
    const Tensor ones = at::ones({1, 1, 4, 16}, dtype);
    const Tensor nans = ones * std::nanf("");
    const Runs runs{at::zeros({1, 1}, at::kLong), at::full({1, 1}, 4L), 4};
    for (const Tensor& result :
         {gated(cpu, ones, nans), cpu.layer_norm(nans, {}, {}, dtype, 1e-5),
          cpu.rectified_mean(nans, runs), cpu.attention({ones, nans, ones, {}, {}, 1})}) {
      EXPECT_TRUE(result.isnan().all().item<bool>());
    }
  });
}

}  // namespace
}  // namespace stemloop::ops
