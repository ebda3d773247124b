#include "train/muon.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <utility>

namespace stemloop::train {
namespace {

constexpr int64_t kSmallestSide = 16;
constexpr int64_t kAlignment = 8;  // Elements; the fast bf16 products need it.
constexpr double kMomentum = 0.95;
constexpr double kAdamUpdateSize = 0.2;  // Root mean square

// The matrices of one shape.
struct Stack {
  std::vector<Tensor> matrices, directions;
};

using Shape = std::pair<int64_t, int64_t>;
using Stacks = std::map<Shape, Stack>;

// Five Newton-Schulz steps bring singular values near 1. x is [count, rows, columns >= rows].
Tensor orthogonalise(Tensor x) {
  constexpr double kLinear = 3.4445;
  constexpr double kCubic = -4.7750;
  constexpr double kQuintic = 2.0315;
  x = x / at::linalg_vector_norm(x, 2, at::IntArrayRef{1, 2}, /*keepdim=*/true).clamp_min(1e-7);
  if (x.is_cuda()) x = x.to(at::kBFloat16);
  for (int i = 0; i < 5; ++i) {
    const Tensor gram = at::bmm(x, x.mT());
    x = at::baddbmm(x, at::baddbmm(gram, gram, gram, kCubic, kQuintic), x, kLinear);
  }
  return x;
}

Tensor wide(const Tensor& stack) { return stack.size(1) > stack.size(2) ? stack.mT() : stack; }

int64_t aligned(int64_t size) { return (size + kAlignment - 1) / kAlignment * kAlignment; }

// Rows and columns of zeros stay zero and change nothing else, so different shapes can share one
// batch. That pays on a GPU, where the time goes into launching the products, and not on a CPU.
void update_together(const Stacks& stacks, double rate) {
  int64_t count = 0;
  int64_t rows = 0;
  int64_t columns = 0;
  std::vector<Tensor> stacked;
  for (const auto& [shape, stack] : stacks) {
    stacked.push_back(at::stack(stack.directions));
    count += stacked.back().size(0);
    rows = std::max(rows, std::min(shape.first, shape.second));
    columns = std::max({columns, shape.first, shape.second});
  }
  const auto places_in = [&](const Tensor& batch) {
    std::vector<Tensor> places;
    int64_t first = 0;
    for (const Tensor& directions : stacked) {
      const Tensor like = wide(directions);
      places.push_back(
          batch.narrow(0, first, like.size(0)).slice(1, 0, like.size(1)).slice(2, 0, like.size(2)));
      first += like.size(0);
    }
    return places;
  };

  const Tensor batch = at::zeros({count, aligned(rows), aligned(columns)}, stacked[0].options());
  const std::vector<Tensor> inputs = places_in(batch);
  for (size_t i = 0; i < stacked.size(); ++i) inputs[i].copy_(wide(stacked[i]));
  const std::vector<Tensor> outputs = places_in(orthogonalise(batch));

  size_t i = 0;
  for (const auto& [shape, stack] : stacks) {
    wide(stacked[i]).copy_(outputs[i]);
    const double scale = kAdamUpdateSize * std::sqrt(std::max(shape.first, shape.second));
    at::_foreach_add_(stack.matrices, stacked[i].unbind(), -rate * scale);
    ++i;
  }
}

}  // namespace

bool suits_muon(const Tensor& parameter) {
  return parameter.dim() == 2 && std::min(parameter.size(0), parameter.size(1)) >= kSmallestSide;
}

void muon_step(const std::vector<Tensor>& matrices, const std::vector<Tensor>& gradients,
               const std::vector<Tensor>& momenta, double rate) {
  at::_foreach_lerp_(momenta, gradients, 1 - kMomentum);
  at::_foreach_lerp_(gradients, momenta, kMomentum);  // Nesterov's look ahead

  std::map<Shape, Stacks> batches;
  for (size_t i = 0; i < matrices.size(); ++i) {
    const Shape shape{matrices[i].size(0), matrices[i].size(1)};
    const auto side = static_cast<uint64_t>(std::min(shape.first, shape.second));
    const Shape batch = matrices[i].is_cuda() ? Shape{std::bit_ceil(side), 0} : shape;
    Stack& stack = batches[batch][shape];
    stack.matrices.push_back(matrices[i]);
    stack.directions.push_back(gradients[i]);
  }
  for (const auto& [batch, stacks] : batches) update_together(stacks, rate);
}

}  // namespace stemloop::train
