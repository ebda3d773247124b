#include "fold/conditioning.hpp"

#include <numbers>

namespace stemloop::fold {

DiffusionConditioning::DiffusionConditioning(const Scope& model)
    : DiffusionConditioning(model, model / "diffusion_module.diffusion_conditioning") {}

DiffusionConditioning::DiffusionConditioning(const Scope& model, const Scope& scope)
    : fuse_single_(model, "single_conditioning"),
      fuse_pair_(model, "pair_conditioning"),
      relative_positions_(scope / "relpe"),
      project_pair_(scope.in_fp32(), "layernorm_z", "linear_no_bias_z"),
      project_single_(scope.in_fp32(), "layernorm_s", "linear_no_bias_s"),
      project_noise_(scope.in_fp32(), "layernorm_n", "linear_no_bias_n"),
      frequencies_(scope.tensor("fourier_embedding.w")),
      phases_(scope.tensor("fourier_embedding.b")),
      pair_first_(scope / "transition_z1"),
      pair_second_(scope / "transition_z2"),
      single_first_(scope / "transition_s1"),
      single_second_(scope / "transition_s2") {}

Tensor DiffusionConditioning::pair(const TrunkOutput& trunk, const TokenFeatures& tokens) const {
  const Tensor projected =
      ops::map_rows(fuse_pair_(trunk.z, tokens), [&](const Tensor& rows, int64_t first) {
        return project_pair_(at::cat({rows, relative_positions_(tokens, rows, first)}, -1));
      });
  return pair_second_(pair_first_(fuse_pair_.after_projection(projected, tokens)));
}

Tensor DiffusionConditioning::single(const TrunkOutput& trunk, const TokenFeatures& tokens) const {
  const Tensor joined = at::cat({fuse_single_(trunk.s, tokens), trunk.s_inputs}, -1);
  return fuse_single_.after_projection(project_single_(joined), tokens);
}

Tensor DiffusionConditioning::at_noise(const Tensor& single, const Tensor& sigma) const {
  const Tensor time = (at::log(sigma / kSigmaData) / 4).unsqueeze(-1);
  const Tensor fourier = at::cos(2 * std::numbers::pi * (time * frequencies_ + phases_));
  return single_second_(single_first_(single + project_noise_(fourier).unsqueeze(2)));
}

}  // namespace stemloop::fold
