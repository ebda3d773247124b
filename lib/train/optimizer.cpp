#include "train/optimizer.hpp"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"
#include "train/muon.hpp"

namespace stemloop::train {
namespace {

constexpr double kAdamEpsilon = 1e-8;

}  // namespace

Optimizer::Optimizer(const nn::NamedTensors& parameters,
                     const std::set<std::string>& embedding_tables, Options options)
    : options_(std::move(options)), parameters_(parameters) {
  for (const auto& [name, parameter] : parameters) {
    const Tensor value = state_["parameter/" + name] = parameter.detach();
    if (!parameter.requires_grad()) continue;
    trainable_.push_back(value);
    averages_.push_back(state_["average/" + name] = value.clone());
    Slot& slot = slots_.emplace_back();
    slot.parameter = parameter;
    slot.momentum = state_["momentum/" + name] = at::zeros_like(value);
    if (options_.optimizer == "muon" && suits_muon(value) && !embedding_tables.contains(name)) {
      continue;
    }
    slot.variance = state_["variance/" + name] = at::zeros_like(value);
    slot.updates = state_["updates/" + name] = at::zeros({}, value.options());
  }
}

std::vector<Tensor> Optimizer::gradients() const {
  std::vector<Tensor> result;
  for (const Slot& slot : slots_) {
    if (slot.parameter.grad().defined()) result.push_back(slot.parameter.grad());
  }
  if (result.empty()) throw Error("the loss depends on no trainable parameter");
  return result;
}

Tensor Optimizer::gradient_norm() const {
  return at::linalg_vector_norm(at::stack(at::_foreach_norm(gradients())));
}

void Optimizer::update(double rate, double gradient_norm) {
  const at::NoGradGuard no_grad;
  if (gradient_norm > options_.clip_norm) {
    at::_foreach_mul_(gradients(), options_.clip_norm / gradient_norm);
  }

  Group adam;
  Group muon;
  for (const Slot& slot : slots_) {
    if (!slot.parameter.grad().defined()) continue;
    Group& group = slot.variance.defined() ? adam : muon;
    group.parameters.push_back(slot.parameter);
    group.gradients.push_back(slot.parameter.grad());
    group.momenta.push_back(slot.momentum);
    group.variances.push_back(slot.variance);
    group.updates.push_back(slot.updates);
  }
  if (!adam.parameters.empty()) {
    at::_foreach_add_(adam.updates, 1);
    at::_fused_adamw_(adam.parameters, adam.gradients, adam.momenta, adam.variances, {},
                      adam.updates, rate, options_.beta1, options_.beta2, options_.weight_decay,
                      kAdamEpsilon, /*amsgrad=*/false, /*maximize=*/false);
  }
  if (!muon.parameters.empty()) {
    at::_foreach_mul_(muon.parameters, 1 - (rate * options_.weight_decay));
    muon_step(muon.parameters, muon.gradients, muon.momenta, rate);
  }
}

void Optimizer::average(int64_t step) {
  // A short memory at first, or a short run's average would be mostly its random start.
  const auto t = static_cast<double>(step);
  const double decay = std::min(options_.ema_decay, (1 + t) / (10 + t));
  at::_foreach_lerp_(averages_, trainable_, 1 - decay);
}

void Optimizer::clear_gradients() {
  for (const Slot& slot : slots_) slot.parameter.mutable_grad().reset();
}

nn::NamedTensors Optimizer::averaged() const {
  const at::ScalarType dtype = options_.half_precision_model ? at::kHalf : at::kFloat;
  nn::NamedTensors result;
  for (const auto& [name, parameter] : parameters_) {
    result[name] =
        parameter.requires_grad() ? state_.at("average/" + name).cpu().to(dtype) : parameter.cpu();
  }
  return result;
}

}  // namespace stemloop::train
