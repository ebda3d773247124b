// The network's inputs (AF3 Table 5). A batch holds targets with equal numbers of tokens, so only
// atoms are padded.
#pragma once

#include <vector>

#include "fold/draws.hpp"
#include "mol/token_alignment.hpp"
#include "ops/ops.hpp"
#include "seq/embedding.hpp"

namespace stemloop::fold {

// [batch, tokens, ...]
struct TokenFeatures {
  Tensor type;                    // Residue type, 0-31.
  Tensor profile, deletion_mean;  // [.., 32] and [..]
  Tensor residue_index, token_index, chain, entity, copy;
  Tensor bonds;                                          // [.., tokens], 0 or 1
  Tensor centre_atom, distogram_atom, frame, has_frame;  // Atom indices; frame is [.., 3].
  Tensor is_standard;                                    // A whole polymer residue.
  Tensor embedding;                                      // [.., width]; width is 0 unless fused.
  ops::Runs atoms;
};

// [batch, atoms, ...], padded to whole attention windows.
struct AtomFeatures {
  Tensor present;  // False for padding.
  Tensor reference, has_reference, charge;
  Tensor element;  // Atomic number - 1.
  Tensor name;     // [.., 4]: ASCII - 32.
  Tensor residue, token, slot;
  Tensor molecule;  // seq::Molecule
};

struct Features {
  TokenFeatures tokens;
  AtomFeatures atoms;
  Tensor msa_types, msa_insertions;  // [batch, depth, tokens], compact integers

  [[nodiscard]] int64_t batch() const { return tokens.type.size(0); }
  [[nodiscard]] int64_t token_count() const { return tokens.type.size(1); }
  [[nodiscard]] int64_t padded_atoms() const { return atoms.present.size(1); }
  [[nodiscard]] Features to(at::Device device) const;
};

// A batch of one, on the CPU. `embeddings` is by entity; other tokens get zeros.
Features featurize(const mol::Complex& complex, const mol::TokenAlignment& alignment,
                   const std::vector<const seq::Embedding*>& embeddings, int64_t embedding_width,
                   const Draws& draws);

// Targets must agree in tokens and alignment depth.
Features make_batch(std::vector<Features> targets);

// Joins tensors along the first axis, padded with zeros to the longest along `axis`.
Tensor pad_and_join(const std::vector<Tensor>& parts, int64_t axis = 1);

// Zeros along axis 1, up to whole attention windows.
Tensor pad_to_windows(const Tensor& per_atom);

Tensor is_molecule(const AtomFeatures& atoms, seq::Molecule molecule);

// has_deletion and deletion_value of alignment rows: [..., 2].
Tensor deletion_features(const Tensor& insertions);

// One-hot. Unlike at::one_hot, this does not wait for a GPU to check the range.
Tensor encode_classes(const Tensor& index, int64_t classes, at::ScalarType dtype = at::kFloat);

}  // namespace stemloop::fold
