#include "nn/recompute.hpp"

#include <torch/csrc/autograd/autograd.h>

#include <unordered_set>
#include <utility>

namespace stemloop::nn {
namespace {

using ops::with_gradient;

thread_local bool recompute_enabled = false;

// Collects the weights needing gradients that layers read on this thread while it lives.
class WeightsRead {
 public:
  WeightsRead() : outer_(std::exchange(current, this)) {}
  WeightsRead(const WeightsRead&) = delete;
  WeightsRead& operator=(const WeightsRead&) = delete;
  ~WeightsRead() { current = outer_; }

  static void add(const Tensor& weight) {
    for (WeightsRead* read = current; read != nullptr; read = read->outer_) {
      if (read->seen_.insert(weight.unsafeGetTensorImpl()).second) read->weights_.push_back(weight);
    }
  }
  [[nodiscard]] const Tensors& weights() const { return weights_; }

 private:
  static inline thread_local WeightsRead* current = nullptr;
  WeightsRead* outer_;
  std::unordered_set<const void*> seen_;
  Tensors weights_;  // In the order first read.
};

Tensors joined(Tensors first, const Tensors& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Leaves, so that a gradient stops there even if one input was computed from another.
Tensors as_leaves(const Tensors& inputs) {
  Tensors leaves;
  for (const Tensor& x : inputs) leaves.push_back(x.detach().requires_grad_(x.requires_grad()));
  return leaves;
}

// Undefined for a source that needs no gradient or that the outputs do not depend on.
Tensors differentiate(const Tensors& outputs, const Tensors& output_gradients,
                      const Tensors& sources) {
  Tensors roots;
  Tensors root_gradients;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!outputs[i].requires_grad() || !output_gradients[i].defined()) continue;
    roots.push_back(outputs[i]);
    root_gradients.push_back(output_gradients[i]);
  }
  Tensors result(sources.size());
  if (roots.empty()) return result;
  Tensors wanted = sources;
  std::erase_if(wanted, [](const Tensor& source) { return !source.requires_grad(); });
  const Tensors found = torch::autograd::grad(roots, wanted, root_gradients, false, false,
                                              /*allow_unused=*/true);
  for (size_t i = 0, next = 0; i < sources.size(); ++i) {
    if (sources[i].requires_grad()) result[i] = found[next++];
  }
  return result;
}

}  // namespace

RecomputeMode::RecomputeMode(bool enabled) : earlier_(std::exchange(recompute_enabled, enabled)) {}

RecomputeMode::~RecomputeMode() { recompute_enabled = earlier_; }

bool recomputes() { return recompute_enabled && at::GradMode::is_enabled(); }

void note_weight(const Tensor& weight) {
  if (ops::needs_gradient(weight)) WeightsRead::add(weight);
}

Tensors recomputed(const Tensors& inputs, std::function<Tensors(Tensors)> block) {
  const WeightsRead read;
  Tensors outputs;
  {
    const at::NoGradGuard no_gradients;
    for (const Tensor& input : inputs) outputs.push_back(input.clone());
    outputs = block(std::move(outputs));
  }
  return with_gradient(outputs, joined(inputs, read.weights()),
                       [leaves = as_leaves(inputs), weights = read.weights(),
                        block = std::move(block)](const Tensors& gradients) {
                         const at::AutoGradMode with_gradients(true);
                         const RecomputeMode only_once(false);
                         return differentiate(block(leaves), gradients, joined(leaves, weights));
                       });
}

Tensor summed_in_turn(const Tensors& inputs, int64_t count,
                      const std::function<Tensor(const Tensors&, int64_t)>& term) {
  const WeightsRead read;
  const Tensors leaves = as_leaves(inputs);
  Tensor total;
  Tensors sums;  // In fp32, whatever the sources are.
  for (int64_t index = 0; index < count; ++index) {
    const Tensor value = term(leaves, index);
    total = total.defined() ? total + value.detach() : value.detach();
    Tensors gradients =
        differentiate({value}, {at::ones_like(value)}, joined(leaves, read.weights()));
    sums.resize(gradients.size());
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (!gradients[i].defined()) continue;
      const Tensor gradient = std::move(gradients[i]);
      sums[i] = sums[i].defined() ? sums[i] + gradient : gradient.to(at::kFloat);
    }
  }
  return with_gradient(total, joined(inputs, read.weights()),
                       [sums = std::move(sums)](const Tensor& incoming) mutable {
                         for (Tensor& sum : sums) {
                           if (sum.defined()) sum = sum * incoming;
                         }
                         return std::move(sums);
                       });
}

}  // namespace stemloop::nn
