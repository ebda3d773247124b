#include "fold/working_memory.hpp"

#include <algorithm>

#include "ops/ops.hpp"
#include "weights/fusion_layout.hpp"

namespace stemloop::fold {

int64_t working_bytes(const weights::FoldArchitecture& a, const ops::Runtime& runtime,
                      const TargetSize& size, int samples_at_once) {
  constexpr int64_t kWide = sizeof(float);
  constexpr int64_t kErrorBins = 64;
  const auto narrow = static_cast<int64_t>(c10::elementSize(runtime.dtype));
  const int64_t pairs = size.tokens * size.tokens;
  const int64_t stream = pairs * kWide * a.c_z;
  const int64_t factor = pairs * narrow * a.c_z;

  // The initial and current pairs, and the largest of recycling and the modules.
  const int64_t templates =
      a.template_blocks == 0
          ? 0
          : pairs * (2 * kWide * a.c_template + narrow * std::max(a.template_hidden, a.c_z));
  const int64_t cells = a.msa_blocks == 0 ? 0 : size.alignment_rows * size.tokens;
  const int64_t alignment = factor + cells * (kWide * a.c_msa + 4 * narrow * a.outer_hidden);
  const int64_t trunk = 2 * stream + std::max({stream + pairs * a.c_z, templates, alignment});

  // The trunk's and the conditioned pairs, every block's biases, and what the atoms need.
  const int64_t biases = pairs * narrow * (a.diffusion_blocks + 1) * a.diffusion_heads;
  const int64_t atom_pairs =
      ops::kWindowKeys * (4 * kWide * a.c_atompair + 2 * narrow * a.atom_blocks * a.atom_heads);
  const int64_t modulations = 2 * narrow * a.atom_blocks * 8 * a.c_atom;
  const int64_t atom_rows = size.atoms * samples_at_once;
  const int64_t atom_piece =
      std::min(atom_rows, std::max(size.atoms, ops::positions_per_piece(runtime.device)));
  const int64_t activations = atom_rows * kWide * a.c_atom +
                              atom_piece * narrow * (a.c_token + int64_t{12} * a.c_atom) +
                              size.tokens * (samples_at_once + 1) * narrow * 12 * a.c_token;
  const int64_t diffusion =
      2 * stream + biases + size.atoms * (atom_pairs + modulations) + activations;

  const int64_t confidence = 2 * stream + std::max(stream, pairs * 4 * kWide * kErrorBins);

  // Fusion takes the pairs whole. Concatenation holds the most.
  const bool fuses_pairs = a.lm_width > 0 && weights::find_fusion(a).is_pair;
  const int64_t fusion = fuses_pairs ? 6 * stream : 0;

  // A piece of rows in a transition or a triangle update.
  const int64_t piece =
      std::max(ops::positions_per_piece(runtime.device), ops::kTriangleRows * size.tokens);
  const int64_t pieces = std::min(piece, pairs) * narrow * 14 * a.c_z;
  const int64_t tensors = std::max({trunk, diffusion, confidence, fusion}) + pieces;
  // A margin for the allocator: a fifth more than this was measured at 2,000 tokens.
  return tensors + tensors / 3;
}

}  // namespace stemloop::fold
