#include "train/reducer.hpp"

#include <gtest/gtest.h>

namespace stemloop::train {
namespace {

TEST(Reducer, SumsStartBeforeTheBackwardPassEndsAlthoughSomeParametersAreUnused) {
  constexpr int kLayers = 6;
  constexpr int kUnused = 4;
  std::vector<Tensor> layers(kLayers);  // Each fills a bucket.
  for (Tensor& layer : layers) layer = at::full({1 << 15}, 2.0).requires_grad_();

  // As if a second process had the same gradients, and its sums ended only when waited for.
  int started = 0;
  Reducer reducer(layers, at::full({kLayers}, Reducer::kNotSeen), [&](const Tensor& values) {
    ++started;
    return [values] { values.mul_(2); };
  });

  int started_before_first_layer = 0;
  const auto step = [&](int unused) {
    for (const Tensor& layer : layers) layer.mutable_grad().reset();
    started = 0;
    Tensor x = layers[0] * 1;
    x.register_hook([&](const Tensor&) { started_before_first_layer = started; });
    for (int i = 1; i < kLayers; ++i) x = i == unused ? x : x * layers[i];
    reducer.backward(x.sum());
  };
  step(-1);  // Shows the order.
  step(kUnused);
  EXPECT_EQ(started_before_first_layer, kLayers - 1);
  for (int i = 0; i < kLayers; ++i) {
    ASSERT_EQ(layers[i].grad().defined(), i != kUnused);
    // Each is the product of the four other layers, from each of two processes.
    EXPECT_TRUE(i == kUnused || layers[i].grad().eq(2 * 16).all().item<bool>());
  }
}

}  // namespace
}  // namespace stemloop::train
