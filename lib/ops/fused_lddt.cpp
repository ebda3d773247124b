#include "ops/fused_lddt.hpp"

namespace stemloop::ops {

Tensor fused_smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius,
                         const std::function<void(const kernels::LddtProblem&)>& kernel) {
  const Tensor fixed = x.detach();
  const Tensor x_axes = fixed.mT().contiguous();
  const Tensor truth_axes = truth.mT().contiguous();
  const Tensor radii = radius.contiguous();
  const Tensor rows = at::empty({x.size(0), x.size(1), x.size(2), 5}, fixed.options());
  kernel({x.size(0), x.size(1), x.size(2), x_axes.const_data_ptr<float>(),
          truth_axes.const_data_ptr<float>(), radii.const_data_ptr<float>(),
          rows.data_ptr<float>()});
  // The second term is zero, and has the kernel's gradient.
  const Tensor score = rows.select(-1, 0).sum(-1) + ((x - fixed) * rows.slice(-1, 2)).sum({2, 3});
  return score / rows.select(-1, 1).sum(-1).clamp_min(1);
}

}  // namespace stemloop::ops
