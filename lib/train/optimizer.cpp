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
    : options_(std::move(options)) {
  for (const auto& [name, parameter] : parameters) {
    const Tensor value = averaged_[name] = parameter.detach();
    if (!parameter.requires_grad()) continue;
    state_["parameter/" + name] = value;
    if (options_.average_decay() > 0) {
      values_.push_back(value);
      averages_.push_back(averaged_[name] = state_["average/" + name] = value.clone());
    }
    Slot& slot = slots_.emplace_back();
    slot.parameter = parameter;
    slot.momentum = state_["momentum/" + name] = at::zeros_like(value);
    if (options_.optimizer == "muon" && suits_muon(value) && !embedding_tables.contains(name)) {
      continue;
    }
    slot.variance = state_["variance/" + name] = at::zeros_like(value);
    slot.updates = state_["updates/" + name] = at::zeros({}, value.options());
  }
  if (slots_.empty()) throw Error("no parameter is trainable");
}

std::vector<Tensor> Optimizer::trainable() const {
  std::vector<Tensor> result;
  result.reserve(slots_.size());
  for (const Slot& slot : slots_) result.push_back(slot.parameter);
  return result;
}

std::vector<Tensor> Optimizer::gradients() const {
  std::vector<Tensor> result;
  for (const Slot& slot : slots_) {
    if (slot.parameter.grad().defined()) result.push_back(slot.parameter.grad());
  }
  return result;
}

Tensor Optimizer::gradient_norm() const {
  const std::vector<Tensor> all = gradients();
  if (all.empty()) return slots_[0].momentum.new_zeros({});
  return at::linalg_vector_norm(at::stack(at::_foreach_norm(all)));
}

bool Optimizer::update(double rate, double gradient_norm) {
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
  return !adam.parameters.empty() || !muon.parameters.empty();
}

void Optimizer::average(int64_t step) {
  if (averages_.empty()) return;
  const auto t = static_cast<double>(step);
  const double decay =
      std::min(options_.average_decay(), options_.ema_warmup ? (1 + t) / (10 + t) : 1);
  at::_foreach_lerp_(averages_, values_, 1 - decay);
}

void Optimizer::clear_gradients() {
  for (const Slot& slot : slots_) slot.parameter.mutable_grad().reset();
}

}  // namespace stemloop::train
