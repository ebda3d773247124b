#include "fold/geometry.hpp"

namespace stemloop::fold {
namespace {

Tensor per_atom(const Tensor& weights) { return weights.to(at::kFloat).unsqueeze(1).unsqueeze(-1); }

}  // namespace

Tensor centroid(const Tensor& x, const Tensor& weights) {
  const Tensor w = per_atom(weights);
  return (x * w).sum(2, true) / w.sum(2, true).clamp_min(1e-12);
}

Tensor rotate(const Tensor& x, const Tensor& rotations) { return at::matmul(x, rotations.mT()); }

Tensor superpose(const Tensor& moving, const Tensor& target, const Tensor& weights) {
  const at::NoGradGuard no_gradients;
  const Tensor centre = centroid(target, weights);
  const Tensor centred = moving - centroid(moving, weights);
  const Tensor covariance = at::matmul(((target - centre) * per_atom(weights)).mT(), centred);
  // The decomposition would throw on NaN; the caller's loss reports it instead.
  const auto [u, values, vh] =
      at::linalg_svd(covariance.to(at::kCPU, at::kDouble).nan_to_num(0, 0, 0));
  Tensor handedness = at::ones_like(values);
  handedness.select(-1, 2).copy_(at::linalg_det(at::matmul(u, vh)).sign());
  const Tensor rotations = at::matmul(u * handedness.unsqueeze(-2), vh);
  return rotate(centred, rotations.to(moving.device(), at::kFloat)) + centre;
}

}  // namespace stemloop::fold
