#include "fold/confidence.hpp"

#include "fold/geometry.hpp"

namespace stemloop::fold {
namespace {

constexpr double kLargestSingle = 512;

}  // namespace

ConfidenceHead::InputMixer::InputMixer(const Scope& scope)
    : inputs(scope / "linear_no_bias_s_inputs"),
      trunk_single(scope, "layernorm_s_trunk", "linear_no_bias_s_trunk"),
      trunk_pair(scope, "layernorm_z_trunk", "linear_no_bias_z_trunk"),
      mix_single(scope, "layernorm_no_bias_s_cat", "linear_no_bias_s_cat"),
      mix_pair(scope, "layernorm_no_bias_z_cat", "linear_no_bias_z_cat") {}

ConfidenceHead::AtomOutput::AtomOutput(const Scope& scope, const std::string& name)
    : norm_(scope.in_fp32() / (name + "_ln")), weight_(scope.tensor(name + "_weight")) {}

Tensor ConfidenceHead::AtomOutput::operator()(const Tensor& s, const AtomFeatures& atoms) const {
  const Tensor by_slot = at::einsum("bgtc,sck->bgtsk", {norm_(s), weight_}).flatten(2, 3);
  return ops::take_rows(by_slot, atoms.token * weight_.size(0) + atoms.slot).squeeze(1);
}

ConfidenceHead::ConfidenceHead(const Scope& scope)
    : single_norm_(scope.in_fp32() / "input_strunk_ln"),
      columns_(scope / "linear_no_bias_s1"),
      rows_(scope / "linear_no_bias_s2"),
      embed_bins_(scope / "linear_no_bias_d"),
      lower_bins_(scope.tensor("lower_bins")),
      upper_bins_(scope.tensor("upper_bins")),
      distance_embedding_(scope.optional("linear_no_bias_d_wo_onehot.weight")),
      pairformer_(scope / "pairformer_stack"),
      pae_(scope.in_fp32(), "pae_ln", "linear_no_bias_pae"),
      pde_(scope.in_fp32(), "pde_ln", "linear_no_bias_pde"),
      plddt_(scope, "plddt"),
      resolved_(scope, "resolved") {
  if ((scope / "linear_no_bias_s_cat").exists()) mixer_.emplace(scope);
}

Streams ConfidenceHead::prepare(const TrunkOutput& trunk) const {
  const Tensor inputs = trunk.s_inputs.detach();
  const Tensor s = trunk.s.detach();
  const Tensor z = trunk.z.detach();
  const Tensor outer = outer_sum(rows_(inputs), columns_(inputs));
  if (!mixer_) return {single_norm_(s.clamp(-kLargestSingle, kLargestSingle)), z + outer};
  const InputMixer& mixer = *mixer_;
  const Tensor pairs = ops::map_rows(z, [&](const Tensor& rows, int64_t first) {
    return mixer.mix_pair(
        at::cat({ops::same_rows(outer, rows, first), mixer.trunk_pair(rows)}, -1));
  });
  const Tensor singles =
      mixer.mix_single(at::cat({mixer.inputs(inputs), mixer.trunk_single(s)}, -1));
  return {singles.to(at::kFloat), pairs.to(at::kFloat)};
}

Tensor ConfidenceHead::add_distances(const Tensor& z, const Tensor& points) const {
  return ops::map_rows(z, [&](const Tensor& rows, int64_t first) {
    const Tensor d = distances(ops::same_rows(points, rows, first), points).unsqueeze(-1);
    // The edges come from the checkpoint, and need not be sorted.
    const Tensor binned = rows + embed_bins_((d > lower_bins_) & (d < upper_bins_));
    return distance_embedding_.defined() ? at::addcmul(binned, d, distance_embedding_.flatten())
                                         : binned;
  });
}

ConfidenceLogits ConfidenceHead::operator()(const Streams& prepared, const Tensor& x,
                                            const Features& features,
                                            const Dropout& dropout) const {
  const Tensor points = ops::take_rows(x.detach(), features.tokens.distogram_atom).squeeze(1);
  const auto [s, z] = pairformer_({prepared.s.clone(), add_distances(prepared.z, points)}, dropout);
  const Tensor transposed = z.transpose(1, 2);
  return {.plddt = plddt_(s, features.atoms),
          .resolved = resolved_(s, features.atoms),
          .pae = pae_.by_rows(z),
          .pde = ops::map_rows(z, [&](const Tensor& rows, int64_t first) {
            return pde_(rows + ops::same_rows(transposed, rows, first));
          })};
}

}  // namespace stemloop::fold
