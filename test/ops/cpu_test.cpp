// Every instruction set that this CPU has, called directly so that no fallback can pass, against
// the reference definitions in fp64.
#include <ATen/Parallel.h>

#include "ops/cpu_training.hpp"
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
    EXPECT_TRUE(agrees(gated(cpu, halves[0], halves[1]),
                       reference::gate(wide(halves[0]), wide(halves[1]))));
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

TEST(CpuKernels, ProductsMatchWhicheverSideIsPackedOrTransposed) {
  for (const kernels::CpuKernels* kernels : kernels::supported_kernels()) {
    at::manual_seed(7);
    for (const auto& [rows, depth, columns] : {std::array{1, 1, 1},
                                               {1, 70, 50},
                                               {500, 3, 1},
                                               {7, 801, 103},
                                               {409, 65, 401},
                                               {400, 800, 900}}) {
      for (int turned = 0; turned < 4; ++turned) {
        SCOPED_TRACE(testing::Message() << kernels->name << " " << rows << " " << turned);
        const auto matrix = [&](int64_t size, int64_t inner, bool turn) {
          return turn ? at::randn({inner, size + 1}).t().slice(0, 1) : at::randn({size, inner});
        };
        const Tensor left = matrix(rows, depth, turned % 2 == 1);
        const Tensor right = matrix(columns, depth, turned > 1);
        const Tensor bias = at::randn({columns});
        const Tensor out = at::randn({rows, columns});
        const Tensor expected = wide(out) + at::matmul(wide(left), wide(right).t()) + wide(bias);
        CpuOps(*kernels).multiply(out, left, right.split(61), bias, /*adds=*/true);
        EXPECT_TRUE(agrees(out, expected));
      }
    }
  }
}

TEST(CpuKernels, ARowOfAProductDoesNotDependOnItsNeighbours) {
  const CpuOps cpu(*kernels::supported_kernels().front());
  const Tensor x = at::randn({2000, 800});
  const Tensor weight = at::randn({100, 800});
  EXPECT_TRUE(at::equal(cpu.linear(x, {weight}, {}).slice(0, 0, 9),
                        cpu.linear(x.slice(0, 0, 9), {weight}, {})));
}

using Tensors = std::vector<Tensor>;
using Function = std::function<Tensor(const Tensors&)>;

void expect_same_gradients(const Tensors& inputs, const Function& kernel, const Function& plain) {
  Tensors ours;
  Tensors exact;
  for (const Tensor& input : inputs) {
    ours.push_back(input.detach().requires_grad_());
    exact.push_back(wide(input).requires_grad_());
  }
  const Tensor actual = kernel(ours);
  const Tensor expected = plain(exact);
  EXPECT_TRUE(agrees(actual, expected));
  const Tensor incoming = at::randn(actual.sizes(), actual.scalar_type());
  actual.backward(incoming);
  expected.backward(wide(incoming));
  for (size_t i = 0; i < ours.size(); ++i)
    EXPECT_TRUE(agrees(ours[i].grad(), exact[i].grad())) << i;
}

TEST(CpuKernels, GradientsMatchThoseOfTheDefinitions) {
  const Runs runs{at::tensor({0L, 1L, 24L, 0L, 9L, 10L}).view({2, 3}),
                  at::tensor({1L, 23L, 8L, 9L, 1L, 4L}).view({2, 3}), 23};
  for (const kernels::CpuKernels* kernels : kernels::supported_kernels()) {
    SCOPED_TRACE(kernels->name);
    at::manual_seed(7);
    const CpuTraining cpu(*kernels);
    expect_same_gradients(
        {at::randn({2, 9, 5, 70}).transpose(1, 2), at::randn({37, 70}), at::randn({5, 70}),
         at::randn({42})},
        [&](const Tensors& t) { return cpu.linear(t[0], {t[1], t[2]}, t[3]); },
        [](const Tensors& t) { return at::linear(t[0], at::cat({t[1], t[2]}), t[3]); });
    for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
      const Tensor ab = 3 * at::randn({2, 3, 32, 42}, dtype);
      const Function halves = [](const Tensors& t) {
        return reference::gate(t[0].slice(-1, 0, 21), t[0].slice(-1, 21));
      };
      expect_same_gradients(
          {ab}, [&](const Tensors& t) { return cpu.swiglu(t[0]); },
          [](const Tensors& t) { return reference::swiglu(t[0]); });
      expect_same_gradients({ab}, [&](const Tensors& t) { return cpu.gate_halves(t[0]); }, halves);
      expect_same_gradients(
          ab.chunk(2, -1), [&](const Tensors& t) { return cpu.gate(t[0], t[1]); },
          [](const Tensors& t) { return reference::gate(t[0], t[1]); });
      expect_same_gradients(
          {ab}, [&](const Tensors& t) { return cpu.rectified_mean(t[0], runs); },
          [&](const Tensors& t) { return reference::rectified_mean(t[0], runs); });
      expect_same_gradients(
          {at::randn({2, 5, 50, 9}, dtype), at::randn({2, 7, 50, 9}, dtype)},
          [&](const Tensors& t) { return cpu.triangle_product(t[0], t[1]); },
          [](const Tensors& t) { return reference::triangle_product(t[0], t[1]); });
    }
  }
}

TEST(CpuKernels, AttentionGradientsMatchWithAnyNumberOfThreads) {
  const auto inputs = [](const Tensors& t) {
    return AttentionInputs{t[0], t[1], t[2], t[3], t[4], 2};
  };
  for (const kernels::CpuKernels* kernels : kernels::supported_kernels()) {
    for (const auto& [length, head_size, threads] :
         {std::array{5, 24, 1}, {75, 10, 3}, {160, 32, 3}}) {
      SCOPED_TRACE(testing::Message() << kernels->name << " " << length);
      at::manual_seed(7);
      at::set_num_threads(threads);
      const bool in_windows = length % kWindowQueries == 0;
      Tensors all = at::randn({2, 4, length, 8L * head_size}).chunk(4, -1);
      all.push_back(in_windows ? at::randn({2, 5, 2, 32, 128}) : at::randn({2, 2, length, length}));
      expect_same_gradients(
          all,
          [&](const Tensors& t) { return CpuTraining(*kernels).attention(inputs(t), in_windows); },
          [&](const Tensors& t) {
            return in_windows ? reference::window_attention(inputs(t))
                              : reference::attention(inputs(t));
          });
    }
  }
  at::set_num_threads(1);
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
