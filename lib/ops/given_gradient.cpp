#include "ops/given_gradient.hpp"

#include <torch/csrc/autograd/custom_function.h>

#include <algorithm>
#include <utility>

namespace stemloop::ops {
namespace {

using torch::autograd::AutogradContext;

struct Held : torch::CustomClassHolder {
  Tensors outputs;
  GradientRule rule;
  std::vector<size_t> wanted;  // Places among the sources.
};

struct GivenGradient : torch::autograd::Function<GivenGradient> {
  static Tensors forward(AutogradContext* context, at::TensorList /*sources*/,
                         const c10::intrusive_ptr<Held>& held) {
    context->set_materialize_grads(false);
    context->saved_data["held"] = c10::IValue::make_capsule(held);
    return std::exchange(held->outputs, {});
  }

  static Tensors backward(AutogradContext* context, const Tensors& gradients) {
    const auto held =
        c10::static_intrusive_pointer_cast<Held>(context->saved_data["held"].toCapsule());
    const GradientRule rule = std::exchange(held->rule, {});
    Tensors result(held->wanted.size() + 1);
    if (std::ranges::none_of(gradients, &Tensor::defined)) return result;
    Tensors all = rule(gradients);
    for (size_t i = 0; i < held->wanted.size(); ++i) result[i] = std::move(all.at(held->wanted[i]));
    return result;
  }
};

}  // namespace

Tensors with_gradient(const Tensors& outputs, const Tensors& sources, GradientRule rule) {
  const auto held = c10::make_intrusive<Held>();
  Tensors wanted;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!needs_gradient(sources[i])) continue;
    held->wanted.push_back(i);
    wanted.push_back(sources[i]);
  }
  if (wanted.empty()) return outputs;
  for (const Tensor& output : outputs) held->outputs.push_back(output.detach());
  held->rule = std::move(rule);
  return GivenGradient::apply(at::TensorList(wanted), held);
}

Tensor with_gradient(const Tensor& output, const Tensors& sources,
                     std::function<Tensors(const Tensor&)> rule) {
  return with_gradient(
      Tensors{output}, sources,
      [rule = std::move(rule)](const Tensors& gradients) { return rule(gradients[0]); })[0];
}

}  // namespace stemloop::ops
