// The CUDA kernels, called directly, against the definitions in fp64. test_ops runs them on a GPU,
// and test_emulator runs the same source on the CPU.
#include "ops/cuda.hpp"

#include "ops/checked_kernels.hpp"
#include "ops/cuda_kernels.hpp"
#include "ops/reference.hpp"
#include "ops/support.hpp"

namespace stemloop::ops {
namespace {

#ifdef STEMLOOP_EMULATED
constexpr bool kEmulated = true;
#else
constexpr bool kEmulated = false;
#endif

class CudaDevice : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::kBuilt || !at::hasCUDA()) GTEST_SKIP() << "needs `make CUDA=1` and a GPU";
  }
};

#if defined(STEMLOOP_CUDA) || defined(STEMLOOP_EMULATED)
using test::agrees;
using test::wide;

constexpr at::DeviceType kDevice = kEmulated ? at::kCPU : at::kCUDA;
constexpr double kEpsilon = 1e-5;

class CudaKernels : public CudaDevice {
 protected:
  void SetUp() override {
    if (!kEmulated) CudaDevice::SetUp();
    at::manual_seed(7);
  }
  void TearDown() override { EXPECT_EQ(kernels.uncovered_calls(), 0); }

  cuda::Kernels kernels;
};

class CudaKernelsIn : public CudaKernels, public testing::WithParamInterface<at::ScalarType> {
 protected:
  static Tensor random(at::IntArrayRef shape, at::ScalarType type = GetParam()) {
    return at::randn(shape).to(kDevice, type);
  }

  // Halves of wider tensors, as the layers give them.
  static AttentionInputs attention_inputs(at::IntArrayRef lead, int64_t heads, int64_t head_size,
                                          at::IntArrayRef bias) {
    const std::vector<int64_t> shape{lead[0], lead[1], lead[2], 2 * heads * head_size};
    const auto qg = random(shape).chunk(2, -1);
    const auto kv = random(shape).chunk(2, -1);
    return {qg[0], kv[0], kv[1], qg[1], 2 * random(bias), heads};
  }

  static AttentionInputs widened(const AttentionInputs& in) {
    return {wide(in.q), wide(in.k), wide(in.v), wide(in.gate), wide(in.bias), in.heads};
  }

  // On tensor cores the softmax's weights are rounded to bf16, and then the result is.
  static testing::AssertionResult attends(const Tensor& actual, const Tensor& expected) {
    if (actual.scalar_type() == at::kFloat) return agrees(actual, expected);
    const auto error =
        ((wide(actual) - expected).abs().max() / expected.abs().max()).item<double>();
    return error <= 2 * 4e-3 ? testing::AssertionSuccess() : testing::AssertionFailure() << error;
  }

  void check_attention(const AttentionInputs& in) {
    SCOPED_TRACE(testing::Message() << in.q.sizes() << " in " << in.heads << " heads");
    EXPECT_TRUE(attends(kernels.attention(in), reference::attention(widened(in))));
  }

  // The whole of a triangle update, with the factors written a few rows at a time.
  static void check_triangle(const KernelSet& set, int64_t batch, int64_t rows, int64_t n,
                             int64_t channels) {
    SCOPED_TRACE(testing::Message() << rows << " x " << n << " x " << channels);
    const auto factor = [&](int64_t count) {
      const auto halves = random({batch, count, n, 2 * channels}).chunk(2, -1);
      Tensor out = set.empty_factor(halves[0].sizes(), halves[0].options());
      for (int64_t first = 0; first < count; first += 11) {
        const auto piece = [&](const Tensor& x) { return x.slice(1, first, first + 11); };
        set.gate(piece(out), piece(halves[0]), piece(halves[1]));
      }
      EXPECT_TRUE(agrees(out, reference::gate(wide(halves[0]), wide(halves[1]))));
      return out;
    };
    const Tensor left = factor(rows);
    const Tensor right = factor(n);
    const Tensor product = set.triangle_product(left, right);
    const Tensor expected = reference::triangle_product(wide(left), wide(right));
    EXPECT_TRUE(agrees(product, expected));
    EXPECT_TRUE(agrees(set.triangle_product(left.contiguous(), right.contiguous()), expected));
    const Tensor scale = random({channels}, at::kFloat);
    const Tensor some = product.slice(1, rows / 2);
    EXPECT_TRUE(agrees(set.layer_norm(some, scale, scale, GetParam(), kEpsilon),
                       reference::layer_norm(wide(some), wide(scale), wide(scale), kEpsilon)));
  }
};

INSTANTIATE_TEST_SUITE_P(Types, CudaKernelsIn, testing::Values(at::kFloat, at::kBFloat16),
                         [](const auto& type) { return c10::toString(type.param); });

TEST_P(CudaKernelsIn, NormsMatchAtEveryWidth) {
  for (const int64_t width : {3, 8, 16, 21, 64, 128, 256, 264, 384, 768, 833, 2048, 8192}) {
    SCOPED_TRACE(width);
    const Tensor x = 1 + random({kEmulated ? 5 : 1031, width});
    const Tensor scale = random({width}, at::kFloat);
    const Tensor shift = random({width}, at::kFloat);
    for (const at::ScalarType out : {at::kFloat, at::kBFloat16}) {
      EXPECT_TRUE(agrees(kernels.layer_norm(x, scale, shift, out, kEpsilon),
                         reference::layer_norm(wide(x), wide(scale), wide(shift), kEpsilon)));
    }
    EXPECT_TRUE(agrees(kernels.layer_norm(x, {}, {}, at::kFloat, 0.5),
                       reference::layer_norm(wide(x), {}, {}, 0.5)));
    EXPECT_TRUE(agrees(kernels.rms_norm(x, scale, GetParam(), 0.5),
                       reference::rms_norm(wide(x), wide(scale), 0.5)));
  }
}

TEST_P(CudaKernelsIn, RowKernelsTakeViewsAndBroadcasts) {
  for (const int64_t width : {5, 24, 128}) {
    SCOPED_TRACE(width);
    const auto affine = random({2, 1, 7, 2 * width}).chunk(2, -1);
    const Tensor update = random({2, 3, 7, width});
    for (const Tensor& x : {random({2, 7, 3, width}, at::kFloat).transpose(1, 2),
                            random({2, 3, 7, width + 8}, at::kFloat).narrow(3, 1, width),
                            random({2, 3, 7, width + 11}, at::kFloat).narrow(3, 0, width),
                            random({2, 3, width, 7}, at::kFloat).mT(),
                            random({width, 2, 7, 3}, at::kFloat).permute({1, 3, 2, 0})}) {
      EXPECT_TRUE(
          agrees(kernels.layer_norm(x, affine[0], affine[1], GetParam(), kEpsilon),
                 reference::layer_norm(wide(x), wide(affine[0]), wide(affine[1]), kEpsilon)));
      const Tensor gated = at::full_like(update, NAN);
      kernels.gate(gated, x, affine[1]);
      EXPECT_TRUE(agrees(gated, reference::gate(wide(x), wide(affine[1]))));
      for (const Tensor& scale : {Tensor(), affine[0], random({2, 3, 1, 1})}) {
        const Tensor expected = reference::accumulate(wide(x), wide(update), wide(scale));
        kernels.accumulate(x, update, scale);
        EXPECT_TRUE(agrees(x, expected));
      }
    }
    const Tensor ab = 30 * random({67, 2 * width});
    EXPECT_TRUE(agrees(kernels.swiglu(ab), reference::swiglu(wide(ab))));
  }
}

TEST_P(CudaKernelsIn, AccumulateLeavesNeighboursAlone) {
  const Tensor all = at::zeros({9, 32}, at::device(kDevice));
  kernels.accumulate(all.narrow(0, 1, 7).narrow(1, 0, 13), random({13}).fill_(1), {});
  EXPECT_EQ(all.sum().item<double>(), 7 * 13);
}

TEST_P(CudaKernelsIn, RectifiedMeanMatches) {
  const Tensor count = at::tensor({1, 23, 4, 9, 5, 2, 22, 8}, at::kLong).view({2, 4});
  const Tensor first = count.cumsum(1) - count;
  for (const int64_t width : {13, 384}) {
    const Tensor x = random({2, 3, 37, width});
    EXPECT_TRUE(agrees(kernels.rectified_mean(x, {first.to(kDevice), count.to(kDevice), 23}),
                       reference::rectified_mean(wide(x), {first, count, 23})));
  }
}

TEST_P(CudaKernelsIn, AttentionMatchesAcrossTileEdges) {
  for (const int64_t head_size : {6, 8, 16, 24, 32, 48, 64}) {
    for (const int64_t n : {1, 64, 83}) {
      check_attention(attention_inputs({1, 1, n}, 2, head_size, {1, 2, n, n}));
    }
  }
  check_attention(attention_inputs({2, 3, 17}, 3, 24, {2, 3, 17, 17}));
  // Long, in many groups, as in triangle attention.
  check_attention(attention_inputs({1, 8, 149}, 1, 32, {1, 1, 149, 149}));
  check_attention(attention_inputs({1, 8, 128}, 1, 16, {1, 1, 128, 128}));
  if (kEmulated) return;
  check_attention(attention_inputs({2, 41, 403}, 4, 32, {2, 4, 403, 403}));
  check_attention(attention_inputs({1, 5, 1000}, 16, 48, {1, 16, 1000, 1000}));
}

TEST_P(CudaKernelsIn, AttentionTakesMasksViewsAndAbsentInputs) {
  constexpr int64_t kLength = 140;
  AttentionInputs in = attention_inputs({1, 1, kLength}, 2, 16, {1, 1, 1, kLength});
  in.bias.narrow(3, 0, 70).fill_(-INFINITY);  // More than a whole tile of keys.
  in.bias = in.bias.expand({1, 2, kLength, kLength});
  check_attention(in);
  in.gate = in.bias = Tensor();
  check_attention(in);
  in = attention_inputs({1, 9, 9}, 2, 16, {1, 2, 9, 9});
  check_attention({in.q.transpose(1, 2), in.k, in.v.transpose(1, 2), in.gate, in.bias.mT(), 2});
  in.k = random({1, 9, 9, 33}).narrow(3, 1, 32);
  check_attention(in);
}

TEST_P(CudaKernelsIn, WindowAttentionMatches) {
  for (const auto& [windows, head_size] :
       {std::pair{1, 8}, {2, 48}, {1, 64}, {kEmulated ? 5 : 301, 32}}) {
    SCOPED_TRACE(head_size);
    const AttentionInputs in = attention_inputs({2, 2, windows * kWindowQueries}, 2, head_size,
                                                {2, windows, 2, kWindowQueries, kWindowKeys});
    EXPECT_TRUE(attends(kernels.window_attention(in), reference::window_attention(widened(in))));
  }
}

TEST_P(CudaKernelsIn, TriangleUpdateMatches) {
  check_triangle(kernels, 2, 5, 13, 20);
  check_triangle(kernels, 1, 3, 67, 8);
  check_triangle(kernels, 1, 8, 8, 128);
  check_triangle(kernels, 1, 1, 1, 32);
  check_triangle(kernels, 1, 2, 3, 256);
  check_triangle(kernels, 1, 2, 3, 264);
  if (!kEmulated) check_triangle(kernels, 1, 48, 203, 128);
}

// A false alarm would cost every user the kernel.
TEST_P(CudaKernelsIn, PassTheirTrials) {
  testing::internal::CaptureStderr();
  Probation probation;
  const CheckedKernels checked(kernels, probation);
  check_triangle(checked, 1, 20, 21, 16);
  const AttentionInputs in = attention_inputs({3, 1, 101}, 1, 24, {3, 1, 101, 101});
  EXPECT_TRUE(checked.attention(in).equal(kernels.attention(in)));
  const AttentionInputs atoms =
      attention_inputs({1, 1, 19 * kWindowQueries}, 1, 8, {1, 19, 1, kWindowQueries, kWindowKeys});
  EXPECT_TRUE(checked.window_attention(atoms).equal(kernels.window_attention(atoms)));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

void check_training_norm(int64_t rows, int64_t width, at::ScalarType in, at::ScalarType out) {
  SCOPED_TRACE(testing::Message() << rows << " x " << width << ", " << in << " to " << out);
  std::vector<Tensor> ours;
  std::vector<Tensor> exact;
  for (const Tensor& value :
       {(1 + at::randn({rows, width})).to(in), at::randn({width}), at::randn({width})}) {
    exact.push_back(wide(value).requires_grad_());
    ours.push_back(value.to(kDevice).requires_grad_());
  }
  const Tensor actual = cuda::training_norm(ours[0], ours[1], ours[2], out, kEpsilon);
  const Tensor expected = reference::layer_norm(exact[0], exact[1], exact[2], kEpsilon);
  EXPECT_TRUE(agrees(actual, expected));
  const Tensor gradient = at::randn({rows, width}, out);
  actual.backward(gradient.to(kDevice));
  expected.backward(wide(gradient));
  for (size_t i = 0; i < ours.size(); ++i)
    EXPECT_TRUE(agrees(ours[i].grad(), exact[i].grad())) << i;
  EXPECT_TRUE(agrees(cuda::training_norm(ours[0], {}, {}, out, kEpsilon),
                     reference::layer_norm(exact[0], {}, {}, kEpsilon)));
}

TEST_F(CudaKernels, LayerNormMatchesWithItsGradients) {
  check_training_norm(133, 21, at::kFloat, at::kBFloat16);
  if (kEmulated) return;
  for (const auto& [rows, width] :
       {std::pair{70001, 8}, {33, 21}, {1000, 64}, {9001, 129}, {5, 256}}) {
    check_training_norm(rows, width, at::kFloat, at::kFloat);
    check_training_norm(rows, width, at::kFloat, at::kBFloat16);
    check_training_norm(rows, width, at::kBFloat16, at::kBFloat16);
  }
}

TEST_F(CudaKernels, SmoothLddtMatchesWithItsGradient) {
  const test::LddtCase c(150);
  const Tensor wide_x = wide(c.x).requires_grad_();
  const Tensor x = c.x.to(kDevice).requires_grad_();
  const Tensor actual = cuda::training_lddt(x, c.truth.to(kDevice), c.radius.to(kDevice));
  const Tensor expected = reference::smooth_lddt(wide_x, wide(c.truth), wide(c.radius));
  EXPECT_TRUE(agrees(actual, expected));
  actual.sum().backward();
  expected.sum().backward();
  EXPECT_TRUE(agrees(x.grad(), wide_x.grad()));
}

TEST_F(CudaKernels, ForTrainingPassTheirTrials) {
  const test::LddtCase c(40);
  const Tensor x = c.x.to(kDevice).requires_grad_();
  const Tensor weight = at::ones({3}, x.options());
  testing::internal::CaptureStderr();
  const Tensor normed = cuda::layer_norm(x, weight, {}, at::kFloat, kEpsilon);
  const Tensor score = cuda::smooth_lddt(x, c.truth.to(kDevice), c.radius.to(kDevice));
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
  EXPECT_TRUE(normed.equal(cuda::training_norm(x, weight, {}, at::kFloat, kEpsilon)));
  EXPECT_TRUE(score.equal(cuda::training_lddt(x, c.truth.to(kDevice), c.radius.to(kDevice))));
}

TEST_F(CudaKernels, LeaveOtherShapesToTheDefinitions) {
  const cuda::Kernels own;
  const Tensor x = at::randn({1, 1, 5, 72}).to(kDevice);
  EXPECT_TRUE(agrees(own.attention({x, x, x}), reference::attention({wide(x), wide(x), wide(x)})));
  EXPECT_EQ(own.swiglu(x.narrow(2, 0, 0)).numel(), 0);
  EXPECT_EQ(own.uncovered_calls(), 2);
}
#endif

#ifndef STEMLOOP_EMULATED
TEST_F(CudaDevice, AutoChoosesTheGpu) { EXPECT_TRUE(start_runtime({}).device.is_cuda()); }

// As behind a pair adapter in a frozen network.
TEST_F(CudaDevice, AttentionPassesAGradientToItsBiasAlone) {
  const Tensor x = at::randn({1, 2, 40, 64});
  const Tensor bias = at::randn({1, 2, 40, 40});
  const auto gradient = [](const Tensor& same, const Tensor& own) {
    attention({same, same, same, {}, own.requires_grad_(), 2}).square().sum().backward();
    return own.grad().cpu();
  };
  const Tensor on_gpu = gradient(x.cuda(), bias.cuda());
  EXPECT_TRUE(at::allclose(on_gpu, gradient(x, bias), 1e-3, 1e-4));
}

// Returns how many of ten calls ran the step's own code.
int replay_ten_times(bool waits) {
  const at::NoGradGuard no_gradients;
  const Tensor weight = at::randn({64, 32}).cuda();
  const auto compute = [&](const Tensor& x) {
    return swiglu(at::linear(layer_norm(x, {}, {}, at::kFloat), weight));
  };
  int runs = 0;
  const Step step = replayed(
      [&](const std::vector<Tensor>& inputs) {
        ++runs;
        return compute(waits ? inputs[0].cpu().cuda() : inputs[0]);
      },
      weight.device(), 10);
  for (int call = 0; call < 10; ++call) {
    const Tensor x = at::randn({9, 32}, weight.options());
    EXPECT_TRUE(test::agrees(step({x}), compute(x))) << call;
  }
  return runs;
}

TEST_F(CudaDevice, ReplaysAGraph) { EXPECT_EQ(replay_ten_times(false), 3); }

TEST_F(CudaDevice, RecoversFromAStepThatCannotBeCaptured) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(replay_ten_times(true), 11);
  EXPECT_NE(testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(replay_ten_times(false), 3);
}
#endif

}  // namespace
}  // namespace stemloop::ops
