#pragma once

#include "core/progress.hpp"
#include "fold/atom_attention.hpp"
#include "fold/fusion.hpp"
#include "fold/msa_module.hpp"
#include "fold/template_module.hpp"

namespace stemloop::fold {

struct TrunkOutput {
  Tensor s_inputs, s;  // [batch, 1, tokens, c]
  Tensor z;            // [batch, tokens, tokens, c_z]
};

// AF3 Algorithm 1, lines 1 to 14.
class Trunk {
 public:
  explicit Trunk(const Scope& model);

  // Only the last cycle has gradients.
  TrunkOutput operator()(const Features& features, int cycles, const Draws& draws,
                         const Dropout& dropout = {}, Progress* progress = nullptr) const;

 private:
  [[nodiscard]] Tensor embed_inputs(const Features& features) const;
  [[nodiscard]] Streams initial_streams(const Tensor& s_inputs, const TokenFeatures& tokens) const;
  [[nodiscard]] Streams recycle(const Streams& initial, const Streams& previous, int cycle,
                                const Draws& draws) const;

  AtomEncoder atom_encoder_;
  Fusion fuse_inputs_, fuse_single_, fuse_pair_;
  Linear initial_single_, initial_rows_, initial_columns_;
  Tensor bond_embedding_;
  RelativePositions relative_positions_;
  NormedLinear recycle_single_, recycle_pair_;
  std::optional<TemplateModule> templates_;
  std::optional<MsaModule> msa_;
  Pairformer pairformer_;
};

}  // namespace stemloop::fold
