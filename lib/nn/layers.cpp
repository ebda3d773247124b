#include "nn/layers.hpp"

#include <algorithm>

namespace stemloop::nn {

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
    return (parts.size() == 1 ? parts[0] : at::cat(parts)).to(dtype);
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

LayerNorm::LayerNorm(const Scope& scope, double epsilon)
    : weight_(scope.optional("weight")),
      bias_(scope.optional("bias")),
      dtype_(scope.runtime().dtype),
      epsilon_(epsilon) {}

Tensor LayerNorm::operator()(const Tensor& x) const {
  return ops::layer_norm(x, weight_, bias_, dtype_, epsilon_);
}

}  // namespace stemloop::nn
