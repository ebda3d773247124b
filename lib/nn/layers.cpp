#include "nn/layers.hpp"

#include <torch/csrc/autograd/function.h>

#include <algorithm>
#include <limits>

#include "nn/recompute.hpp"

namespace stemloop::nn {
namespace {

// The backward pass runs the newest node first. Weights are cast and stacked before all else, so
// their gradients would wait to its end: in memory, and too late to overlap their reduction.
void hurry_backward(torch::autograd::Node* node) {
  if (node == nullptr || node->num_outputs() == 0) return;
  node->set_sequence_nr(std::numeric_limits<uint64_t>::max() - 1);
  for (const auto& edge : node->next_edges()) hurry_backward(edge.function.get());
}

}  // namespace

Linear::Linear(const Scope& scope) : Linear(std::vector<Scope>{scope}) {}

Linear::Linear(const std::vector<Scope>& stacked) {
  const at::ScalarType dtype = stacked.front().runtime().dtype;
  std::vector<Tensor> weights;
  std::vector<Tensor> biases;
  for (const Scope& scope : stacked) {
    weights.push_back(scope.tensor("weight"));
    biases.push_back(scope.optional("bias"));
  }
  const auto join = [&](const std::vector<Tensor>& parts) {
    Tensor joined = (parts.size() == 1 ? parts[0] : at::cat(parts)).to(dtype);
    hurry_backward(joined.grad_fn().get());
    return joined;
  };
  Tensor bias;
  if (std::ranges::any_of(biases, &Tensor::defined)) {
    for (size_t i = 0; i < biases.size(); ++i) {
      if (!biases[i].defined()) biases[i] = at::zeros({weights[i].size(0)}, weights[i].options());
    }
    bias = join(biases);
  }
  const Tensor weight = join(weights);
  outputs_ = weight.size(0);
  projection_ = ops::Projection(weight, bias);
}

Tensor Linear::operator()(const Tensor& x) const {
  note_weight(projection_.weight());
  note_weight(projection_.bias());
  return projection_(x);
}

LayerNorm::LayerNorm(const Scope& scope, double epsilon)
    : weight_(scope.optional("weight")),
      bias_(scope.optional("bias")),
      dtype_(scope.runtime().dtype),
      epsilon_(epsilon) {}

Tensor LayerNorm::operator()(const Tensor& x) const {
  note_weight(weight_);
  note_weight(bias_);
  return ops::layer_norm(x, weight_, bias_, dtype_, epsilon_);
}

}  // namespace stemloop::nn
