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
  std::vector<Tensor> weights;
  std::vector<Tensor> biases;
  for (const Scope& scope : stacked) {
    weights.push_back(scope.tensor("weight"));
    biases.push_back(scope.optional("bias"));
    outputs_ += weights.back().size(0);
  }
  Tensor bias;
  if (std::ranges::any_of(biases, &Tensor::defined)) {
    for (size_t i = 0; i < biases.size(); ++i) {
      if (!biases[i].defined()) biases[i] = at::zeros({weights[i].size(0)}, weights[i].options());
    }
    bias = biases.size() == 1 ? biases[0] : at::cat(biases);
  }
  projection_ = ops::Projection(weights, bias, stacked.front().runtime().dtype);
  for (const Tensor& weight : projection_.weights()) hurry_backward(weight.grad_fn().get());
  if (bias.defined()) hurry_backward(projection_.bias().grad_fn().get());
}

Tensor Linear::operator()(const Tensor& x) const {
  for (const Tensor& weight : projection_.weights()) note_weight(weight);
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
