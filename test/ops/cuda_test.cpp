#include "ops/cuda.hpp"

#include "ops/reference.hpp"
#include "ops/support.hpp"

namespace stemloop::ops {
namespace {

class CudaKernels : public testing::Test {
 protected:
  void SetUp() override {
    if (!cuda::kBuilt || !at::hasCUDA()) GTEST_SKIP() << "needs `make CUDA=1` and a GPU";
    at::manual_seed(7);
  }
};

#ifdef STEMLOOP_CUDA
using test::agrees;
using test::wide;

void check_layer_norm(int64_t rows, int64_t width, at::ScalarType in, at::ScalarType out) {
  SCOPED_TRACE(testing::Message() << rows << " x " << width << ", " << in << " to " << out);
  std::vector<Tensor> ours;
  std::vector<Tensor> exact;
  for (const Tensor& value :
       {(1 + at::randn({rows, width})).to(in), at::randn({width}), at::randn({width})}) {
    ours.push_back(value.cuda().requires_grad_());
    exact.push_back(wide(value).requires_grad_());
  }
  const Tensor actual = cuda::layer_norm(ours[0], ours[1], ours[2], out, 1e-5);
  const Tensor expected = reference::layer_norm(exact[0], exact[1], exact[2], 1e-5);
  EXPECT_TRUE(agrees(actual, expected));
  const Tensor gradient = at::randn({rows, width}, out);
  actual.backward(gradient.cuda());
  expected.backward(wide(gradient));
  for (size_t i = 0; i < ours.size(); ++i)
    EXPECT_TRUE(agrees(ours[i].grad(), exact[i].grad())) << i;
  EXPECT_TRUE(agrees(cuda::layer_norm(ours[0], {}, {}, out, 1e-5),
                     reference::layer_norm(exact[0], {}, {}, 1e-5)));
}

TEST_F(CudaKernels, LayerNormMatchesWithItsGradients) {
  for (const auto& [rows, width] :
       {std::pair{70001, 8}, {33, 21}, {1000, 64}, {9001, 129}, {5, 256}}) {
    check_layer_norm(rows, width, at::kFloat, at::kFloat);
    check_layer_norm(rows, width, at::kFloat, at::kBFloat16);
    check_layer_norm(rows, width, at::kBFloat16, at::kBFloat16);
  }
}

TEST_F(CudaKernels, SmoothLddtMatchesWithItsGradient) {
  const test::LddtCase c(150);
  const Tensor x = c.x.cuda().requires_grad_();
  const Tensor wide_x = wide(c.x).requires_grad_();
  const Tensor actual = cuda::smooth_lddt(x, c.truth.cuda(), c.radius.cuda());
  const Tensor expected = reference::smooth_lddt(wide_x, wide(c.truth), wide(c.radius));
  EXPECT_TRUE(agrees(actual, expected));
  actual.sum().backward();
  expected.sum().backward();
  EXPECT_TRUE(agrees(x.grad(), wide_x.grad()));
}
#endif

TEST_F(CudaKernels, AutoChoosesTheGpu) { EXPECT_TRUE(start_runtime({}).device.is_cuda()); }

}  // namespace
}  // namespace stemloop::ops
