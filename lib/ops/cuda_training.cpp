#include <torch/csrc/autograd/custom_function.h>

#include "ops/cuda_kernels.hpp"
#include "ops/fused_lddt.hpp"

namespace stemloop::ops::cuda {
namespace {

namespace gpu = kernels::cuda;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

gpu::Array array_of(const Tensor& x) {
  TORCH_CHECK(x.is_contiguous() &&
              (x.scalar_type() == at::kBFloat16 || x.scalar_type() == at::kFloat));
  return {x.data_ptr(), x.scalar_type() == at::kBFloat16};
}

gpu::TrainingNorm norm_problem(const Tensor& x, const Tensor& y, const Tensor& weight,
                               const Tensor& bias, double epsilon) {
  const auto floats = [](const Tensor& t) {
    return t.defined() ? t.const_data_ptr<float>() : nullptr;
  };
  return {
      x.numel() / x.size(-1), x.size(-1),  static_cast<float>(epsilon), array_of(x), array_of(y),
      floats(weight),         floats(bias)};
}

std::optional<Tensor> if_defined(const Tensor& x) {
  return x.defined() ? std::optional(x) : std::nullopt;
}

struct NarrowLayerNorm : torch::autograd::Function<NarrowLayerNorm> {
  static Tensor forward(AutogradContext* context, const Tensor& x,
                        const std::optional<Tensor>& weight, const std::optional<Tensor>& bias,
                        at::ScalarType out, double epsilon) {
    const at::DeviceGuard device(x.device());
    const Tensor scale = weight.value_or(Tensor());
    const Tensor shift = bias.value_or(Tensor());
    Tensor y = at::empty(x.sizes(), x.options().dtype(out));
    gpu::norm_forward(norm_problem(x, y, scale, shift, epsilon), current_stream());
    context->save_for_backward({x, scale, shift});
    context->saved_data["epsilon"] = epsilon;
    return y;
  }

  static variable_list backward(AutogradContext* context, const variable_list& gradients) {
    const variable_list saved = context->get_saved_variables();
    const Tensor& x = saved[0];
    const at::DeviceGuard device(x.device());
    const Tensor y_gradient = gradients[0].contiguous();
    const Tensor x_gradient = at::empty_like(x);
    const Tensor partial =
        at::empty({gpu::kTrainingNormBlocks, 2, x.size(-1)}, x.options().dtype(at::kFloat));
    gpu::norm_backward(
        norm_problem(x, y_gradient, saved[1], {}, context->saved_data["epsilon"].toDouble()),
        array_of(x_gradient), partial.data_ptr<float>(), current_stream());
    const Tensor sums = saved[1].defined() || saved[2].defined() ? partial.sum(0) : Tensor();
    return {x_gradient, saved[1].defined() ? sums[0] : Tensor(),
            saved[2].defined() ? sums[1] : Tensor(), Tensor(), Tensor()};
  }
};

}  // namespace

Tensor training_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                     double epsilon) {
  return NarrowLayerNorm::apply(x.contiguous(), if_defined(weight), if_defined(bias), out, epsilon);
}

Tensor training_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius) {
  const at::DeviceGuard device(x.device());
  return fused_smooth_lddt(x, truth, radius, [](const kernels::LddtProblem& problem) {
    gpu::smooth_lddt(problem, current_stream());
  });
}

}  // namespace stemloop::ops::cuda
