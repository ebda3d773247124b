#include "nn/recompute.hpp"

#include <torch/csrc/autograd/custom_function.h>

#include <utility>

namespace stemloop::nn {
namespace {

using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

thread_local bool recompute_enabled = false;

struct Replay : torch::CustomClassHolder {
  Tensor output;
  std::function<Tensor(const Tensor&)> block;
};

struct Recompute : torch::autograd::Function<Recompute> {
  static Tensor forward(AutogradContext* context, const Tensor& input,
                        const c10::intrusive_ptr<Replay>& replay) {
    context->save_for_backward({input});
    context->saved_data["replay"] = c10::IValue::make_capsule(replay);
    return std::exchange(replay->output, {});
  }

  // The inner pass adds to the gradients of the block's parameters.
  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const auto replay =
        c10::static_intrusive_pointer_cast<Replay>(context->saved_data["replay"].toCapsule());
    const Tensor input = context->get_saved_variables()[0].detach().requires_grad_();
    const at::AutoGradMode with_gradients(true);
    replay->block(input).backward(gradients[0]);
    return {input.grad(), Tensor()};
  }
};

}  // namespace

RecomputeMode::RecomputeMode(bool enabled) : earlier_(std::exchange(recompute_enabled, enabled)) {}

RecomputeMode::~RecomputeMode() { recompute_enabled = earlier_; }

bool recomputes(const Tensor& input) {
  return recompute_enabled && at::GradMode::is_enabled() && input.requires_grad();
}

Tensor recomputed(const Tensor& output, const Tensor& input,
                  std::function<Tensor(const Tensor&)> block) {
  const auto replay = c10::make_intrusive<Replay>();
  replay->output = output.detach();
  replay->block = std::move(block);
  return Recompute::apply(input, replay);
}

}  // namespace stemloop::nn
