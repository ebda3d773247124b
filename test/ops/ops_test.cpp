#include "ops/ops.hpp"

#include "ops/support.hpp"
#include "support/errors.hpp"

namespace stemloop::ops {
namespace {

using test::agrees;
using test::wide;

TEST(Projection, StackedWeightsGiveThePlainProduct) {
  at::manual_seed(7);
  const at::NoGradGuard no_gradients;
  for (const at::ScalarType dtype : {at::kFloat, at::kBFloat16}) {
    const Tensor weight = at::randn({37, 70}, dtype);
    const Tensor bias = at::randn({37}, dtype);
    const Tensor x = at::randn({2, 9, 5, 70}, dtype).transpose(1, 2);
    EXPECT_TRUE(agrees(Projection(weight.split(20), bias, dtype)(x),
                       at::matmul(wide(x), wide(weight).t()) + wide(bias)));
  }
}

TEST(Rows, PiecesGiveTheResultOfTheWhole) {
  at::manual_seed(7);
  const at::NoGradGuard no_gradients;
  start_runtime({.device = "cpu", .threads = 1});
  const Tensor z = at::randn({1, 61, 61, 4});
  const Tensor other = at::randn({1, 61, 61, 4});
  int pieces = 0;
  const RowFunction product = [&](const Tensor& rows, int64_t first) {
    ++pieces;
    return rows * same_rows(other, rows, first);
  };
  EXPECT_TRUE(agrees(map_rows(z, product), z * other));
  EXPECT_GT(pieces, 1);
  EXPECT_TRUE(agrees(accumulate_rows(z.clone(), product), z + z * other));
}

TEST(Rows, WindowsAreCentredAndZeroBeyondTheEnds) {
  const Tensor keys = window_keys(at::arange(1, 65, at::kFloat).unsqueeze(-1)).squeeze(-1);
  ASSERT_EQ(keys.sizes(), at::IntArrayRef({2, 128}));
  EXPECT_EQ(keys[0][47].item<float>(), 0);
  EXPECT_EQ(keys[0][48].item<float>(), 1);
  EXPECT_EQ(keys[1][79].item<float>(), 64);
  EXPECT_EQ(keys[1][80].item<float>(), 0);
}

TEST(Runtime, RefusesDevicesThatItCannotUse) {
  const auto message = [](const char* device) {
    return test::error_from([&] { start_runtime({.device = device}); });
  };
  EXPECT_TRUE(test::contains(message("cuda:x"), "expected auto, cpu, cuda or cuda:N"));
  EXPECT_TRUE(test::contains(message("cuda:99"), "--device cpu"));
}

}  // namespace
}  // namespace stemloop::ops
