// Every tensor of the structure network, under Protenix's names. Algorithm numbers are those of
// the AlphaFold 3 supplement.
#include <string>

#include "weights/fold_model.hpp"
#include "weights/fusion_layout.hpp"
#include "weights/layout_scope.hpp"

namespace stemloop::weights {
namespace {

using enum Start;
using Scope = LayoutScope;

constexpr int kTokenFeatures = 65;  // Residue type, profile and mean deletion.
constexpr int kAtomFeatures = 385;  // Mask, element and name.
constexpr int kRelativeFeatures = 139;
constexpr int kMsaFeatures = 34;
constexpr int kTemplateFeatures = 108;
constexpr int kPairBins = 64;  // Distogram, PAE and PDE alike.
constexpr int kDistanceBins = 39;
constexpr int kPlddtBins = 50;
constexpr int kAtomsPerToken = 24;

struct PairSizes {
  int width, hidden, heads, expansion;
};

struct TransformerSizes {
  int blocks, heads, width, single, pair;
  bool key_norm;  // Keys get an adaptive LayerNorm of their own.
};

// Algorithm 11.
void transition(const Scope& scope, int width, int64_t expansion) {
  scope.norm("layernorm1", width);
  scope.linear("linear_no_bias_a", expansion * width, width);
  scope.linear("linear_no_bias_b", expansion * width, width);
  scope.linear("linear_no_bias", width, expansion * width, kZeros);
}

// Algorithm 26.
void adaptive_norm(const Scope& scope, int width, int single) {
  scope.norm("layernorm_s", single, /*bias=*/false);
  scope.linear("linear_s", width, single, kZeros, /*bias=*/true);
  scope.linear("linear_nobias_s", width, single, kZeros);
}

void gated_attention(const Scope& scope, int width, Start output) {
  scope.linear("linear_q", width, width, kFanIn, /*bias=*/true);
  scope.linear("linear_k", width, width);
  scope.linear("linear_v", width, width);
  scope.linear("linear_g", width, width, kZeros);
  scope.linear("linear_o", width, width, output);
}

class Network {
 public:
  explicit Network(const FoldArchitecture& sizes)
      : sizes_(sizes), first_(sizes.generation == 1), c_inputs_(sizes.c_input + kTokenFeatures) {}

  void add_to(const Scope& root) const {
    atom_encoder(root / "input_embedder.atom_attention_encoder", sizes_.input_atom_blocks,
                 sizes_.c_input);
    trunk(root);
    diffusion(root / "diffusion_module");
    root.linear("distogram_head.linear", kPairBins, sizes_.c_z, kZeros, /*bias=*/true);
    confidence(root / "confidence_head");
    if (sizes_.lm_width > 0) add_fusion(root, sizes_, c_inputs_);
  }

 private:
  [[nodiscard]] PairSizes trunk_pair() const {
    return {sizes_.c_z, sizes_.c_z, sizes_.triangle_heads, 4};
  }

  // Algorithms 12 to 15, and the transition that follows them.
  void pair_block(const Scope& scope, const PairSizes& pair) const {
    for (const Scope& product : {scope / "tri_mul_out", scope / "tri_mul_in"}) {
      product.norm("layer_norm_in", pair.width);
      for (const std::string side : {"linear_a", "linear_b"}) {
        product.linear(side + "_p", pair.hidden, pair.width, kFanIn, first_);
        product.linear(side + "_g", pair.hidden, pair.width, kZeros, first_, kOnes);
      }
      product.norm("layer_norm_out", pair.hidden);
      product.linear("linear_g", pair.width, pair.width, kZeros, first_, kOnes);
      product.linear("linear_z", pair.width, pair.hidden, kZeros, first_);
    }
    for (const Scope& attention : {scope / "tri_att_start", scope / "tri_att_end"}) {
      attention.norm("layer_norm", pair.width);
      attention.linear("linear", pair.heads, pair.width);
      for (const char* name : {"mha.linear_q", "mha.linear_k", "mha.linear_v"}) {
        attention.linear(name, pair.hidden, pair.width);
      }
      attention.linear("mha.linear_g", pair.hidden, pair.width, kZeros, first_, kOnes);
      attention.linear("mha.linear_o", pair.width, pair.hidden, kZeros, first_);
    }
    transition(scope / "pair_transition", pair.width, pair.expansion);
  }

  // Algorithm 17.
  void pairformer(const Scope& parent, int blocks) const {
    for (int i = 0; i < blocks; ++i) {
      const Scope block = parent / "pairformer_stack.blocks" / i;
      pair_block(block, trunk_pair());
      const Scope single = block / "attention_pair_bias";
      single.norm("layernorm_a", sizes_.c_s);
      single.norm("layernorm_z", sizes_.c_z);
      single.linear("linear_nobias_z", sizes_.single_heads, sizes_.c_z);
      gated_attention(single / "attention", sizes_.c_s, kZeros);
      transition(block / "single_transition", sizes_.c_s, 4);
    }
  }

  // Algorithms 23 to 25. Each branch ends in a gate that starts nearly closed, not in zeros.
  void transformer(const Scope& parent, const TransformerSizes& sizes) const {
    const int64_t hidden = int64_t{2} * sizes.width;
    for (int i = 0; i < sizes.blocks; ++i) {
      const Scope block = parent / "diffusion_transformer.blocks" / i;
      const Scope attention = block / "attention_pair_bias";
      adaptive_norm(attention / "layernorm_a", sizes.width, sizes.single);
      if (sizes.key_norm) adaptive_norm(attention / "layernorm_kv", sizes.width, sizes.single);
      attention.norm("layernorm_z", sizes.pair, first_);
      attention.linear("linear_nobias_z", sizes.heads, sizes.pair);
      gated_attention(attention / "attention", sizes.width, kFanIn);
      attention.linear("linear_a_last", sizes.width, sizes.single, kZeros, true, kClosedGate);

      const Scope update = block / "conditioned_transition_block";
      adaptive_norm(update / "adaln", sizes.width, sizes.single);
      update.linear("linear_nobias_a1", hidden, sizes.width);
      update.linear("linear_nobias_a2", hidden, sizes.width);
      update.linear("linear_nobias_b", sizes.width, hidden);
      update.linear("linear_s", sizes.width, sizes.single, kZeros, true, kClosedGate);
    }
  }

  // Algorithm 7.
  void atom_transformer(const Scope& parent, int blocks) const {
    transformer(parent / "atom_transformer", {blocks, sizes_.atom_heads, sizes_.c_atom,
                                              sizes_.c_atom, sizes_.c_atompair, !first_});
  }

  // Algorithm 5, without the inputs that only diffusion has.
  void atom_encoder(const Scope& scope, int blocks, int token_width) const {
    const int atom = sizes_.c_atom;
    const int pair = sizes_.c_atompair;
    if (first_) {
      scope.linear("linear_no_bias_f", atom, 3 + 1 + kAtomFeatures);
    } else {
      scope.linear("linear_no_bias_ref_pos", atom, 3);
      scope.linear("linear_no_bias_ref_charge", atom, 1);
      scope.linear("linear_no_bias_f", atom, kAtomFeatures);
    }
    scope.linear("linear_no_bias_d", pair, 3);
    scope.linear("linear_no_bias_invd", pair, 1);
    scope.linear("linear_no_bias_v", pair, 1);
    scope.linear("linear_no_bias_cl", pair, atom);
    scope.linear("linear_no_bias_cm", pair, atom);
    scope.linear("small_mlp.1", pair, pair);
    scope.linear("small_mlp.3", pair, pair);
    scope.linear("small_mlp.5", pair, pair, kZeros);
    atom_transformer(scope, blocks);
    scope.linear("linear_no_bias_q", token_width, atom);
  }

  // Algorithm 16.
  void templates(const Scope& scope) const {
    const int width = sizes_.c_template;
    scope.norm("layernorm_z", sizes_.c_z);
    scope.linear("linear_no_bias_z", width, sizes_.c_z);
    scope.linear("linear_no_bias_a", width, kTemplateFeatures);
    for (int i = 0; i < sizes_.template_blocks; ++i) {
      pair_block(scope / "pairformer_stack.blocks" / i,
                 {width, sizes_.template_hidden, sizes_.template_heads, 2});
    }
    scope.norm("layernorm_v", width);
    scope.linear("linear_no_bias_u", sizes_.c_z, width, kZeros);
  }

  // Algorithm 10, and the transition that follows it.
  void msa_update(const Scope& scope) const {
    const int64_t hidden = int64_t{sizes_.averaging_heads} * sizes_.averaging_head_dim;
    const Scope averaging = scope / "msa_pair_weighted_averaging";
    averaging.norm("layernorm_m", sizes_.c_msa);
    averaging.norm("layernorm_z", sizes_.c_z);
    averaging.linear("linear_no_bias_z", sizes_.averaging_heads, sizes_.c_z);
    averaging.linear("linear_no_bias_mv", hidden, sizes_.c_msa);
    averaging.linear("linear_no_bias_mg", hidden, sizes_.c_msa, kZeros);
    averaging.linear("linear_no_bias_out", sizes_.c_msa, hidden, kZeros);
    transition(scope / "transition_m", sizes_.c_msa, 4);
  }

  // Algorithms 8 and 9.
  void msa(const Scope& scope) const {
    const int64_t hidden = sizes_.outer_hidden;
    scope.linear("linear_no_bias_m", sizes_.c_msa, kMsaFeatures);
    scope.linear("linear_no_bias_s", sizes_.c_msa, c_inputs_);
    for (int i = 0; i < sizes_.msa_blocks; ++i) {
      const Scope block = scope / "blocks" / i;
      const Scope outer = block / "outer_product_mean_msa";
      outer.norm("layer_norm", sizes_.c_msa);
      outer.linear("linear_1", hidden, sizes_.c_msa, kFanIn, first_);
      outer.linear("linear_2", hidden, sizes_.c_msa, kFanIn, first_);
      outer.linear("linear_out", sizes_.c_z, hidden * hidden, kZeros, /*bias=*/true);
      // Nothing would read the last block's update.
      if (i + 1 < sizes_.msa_blocks) msa_update(block / "msa_stack");
      pair_block(block / "pair_stack", trunk_pair());
    }
  }

  // Algorithm 1.
  void trunk(const Scope& root) const {
    const int single = sizes_.c_s;
    const int pair = sizes_.c_z;
    root.linear("linear_no_bias_sinit", single, c_inputs_);
    root.linear("linear_no_bias_zinit1", pair, single);
    root.linear("linear_no_bias_zinit2", pair, single);
    root.linear("relative_position_encoding.linear_no_bias", pair, kRelativeFeatures);
    root.linear("linear_no_bias_token_bond", pair, 1);
    root.norm("layernorm_z_cycle", pair);
    root.linear("linear_no_bias_z_cycle", pair, pair, kZeros);
    root.norm("layernorm_s", single);
    root.linear("linear_no_bias_s", single, single, kZeros);
    if (sizes_.template_blocks > 0) templates(root / "template_embedder");
    if (sizes_.msa_blocks > 0) msa(root / "msa_module");
    pairformer(root, sizes_.pairformer_blocks);
  }

  // A LayerNorm and the projection that reads it, which share a suffix.
  void normed_projection(const Scope& scope, const std::string& suffix, int out, int in) const {
    scope.norm("layernorm_" + suffix, in, first_);
    scope.linear("linear_no_bias_" + suffix, out, in);
  }

  // Algorithms 21 and 22.
  void conditioning(const Scope& scope) const {
    scope.linear("relpe.linear_no_bias", sizes_.c_z, kRelativeFeatures);
    normed_projection(scope, "z", sizes_.c_z, 2 * sizes_.c_z);
    normed_projection(scope, "s", sizes_.c_s, sizes_.c_s + c_inputs_);
    normed_projection(scope, "n", sizes_.c_s, sizes_.c_fourier);
    scope.tensor("fourier_embedding.w", {sizes_.c_fourier}, kFourier);
    scope.tensor("fourier_embedding.b", {sizes_.c_fourier}, kFourier);
    for (const std::string number : {"1", "2"}) {
      transition(scope / ("transition_z" + number), sizes_.c_z, 2);
      transition(scope / ("transition_s" + number), sizes_.c_s, 2);
    }
  }

  // Algorithms 20 and 6.
  void diffusion(const Scope& scope) const {
    conditioning(scope / "diffusion_conditioning");

    const Scope encoder = scope / "atom_attention_encoder";
    atom_encoder(encoder, sizes_.atom_blocks, sizes_.c_token);
    normed_projection(encoder, "s", sizes_.c_atom, sizes_.c_s);
    normed_projection(encoder, "z", sizes_.c_atompair, sizes_.c_z);
    encoder.linear("linear_no_bias_r", sizes_.c_atom, 3);

    normed_projection(scope, "s", sizes_.c_token, sizes_.c_s);
    transformer(scope, {sizes_.diffusion_blocks, sizes_.diffusion_heads, sizes_.c_token, sizes_.c_s,
                        sizes_.c_z, false});
    scope.norm("layernorm_a", sizes_.c_token, first_);

    const Scope decoder = scope / "atom_attention_decoder";
    decoder.linear("linear_no_bias_a", sizes_.c_atom, sizes_.c_token);
    atom_transformer(decoder, sizes_.atom_blocks);
    decoder.norm("layernorm_q", sizes_.c_atom, first_);
    decoder.linear("linear_no_bias_out", 3, sizes_.c_atom);
  }

  // How the first generation's confidence head takes in one of the trunk's tracks.
  void joined_trunk_input(const Scope& scope, const std::string& track, int width) const {
    normed_projection(scope, track + "_trunk", width, width);
    scope.norm("layernorm_no_bias_" + track + "_cat", int64_t{2} * width, /*bias=*/false);
    scope.linear("linear_no_bias_" + track + "_cat", width, int64_t{2} * width);
  }

  // Algorithm 31.
  void confidence(const Scope& scope) const {
    const int single = sizes_.c_s;
    const int pair = sizes_.c_z;
    scope.tensor("lower_bins", {kDistanceBins}, kLowerBins);
    scope.tensor("upper_bins", {kDistanceBins}, kUpperBins);
    scope.linear("linear_no_bias_s1", pair, c_inputs_);
    scope.linear("linear_no_bias_s2", pair, c_inputs_);
    scope.linear("linear_no_bias_d", pair, kDistanceBins);
    if (first_) {
      scope.linear("linear_no_bias_s_inputs", single, c_inputs_);
      joined_trunk_input(scope, "s", single);
      joined_trunk_input(scope, "z", pair);
    } else {
      scope.norm("input_strunk_ln", single);
      // Zero, because distances in Angstroms would otherwise drown the other inputs.
      scope.linear("linear_no_bias_d_wo_onehot", pair, 1, kZeros);
    }
    pairformer(scope, sizes_.confidence_blocks);
    for (const std::string error : {"pae", "pde"}) {
      scope.norm(error + "_ln", pair);
      scope.linear("linear_no_bias_" + error, kPairBins, pair, kZeros);
    }
    scope.norm("plddt_ln", single);
    scope.tensor("plddt_weight", {kAtomsPerToken, single, kPlddtBins}, kZeros);
    scope.norm("resolved_ln", single);
    scope.tensor("resolved_weight", {kAtomsPerToken, single, 2}, kZeros);
  }

  FoldArchitecture sizes_;
  bool first_;  // Generation 1, which has more biases.
  int c_inputs_;
};

}  // namespace

Layout fold_layout(const FoldArchitecture& architecture) {
  check_architecture(architecture);
  Layout layout;
  Network(architecture).add_to(LayoutScope(layout));
  return layout;
}

}  // namespace stemloop::weights
