#pragma once

#include <vector>

#include "data/example.hpp"
#include "ops/runtime.hpp"

namespace stemloop::fold {

// The experimental answer for a batch.
struct Labels {
  Tensor positions;   // [batch, atoms, 3]; the origin where unresolved
  Tensor resolved;    // [batch, atoms]
  Tensor bonds;       // [batch, bonds, 2]: ligand-polymer atom pairs, padded with (0, 0)
  Tensor resolution;  // [batch], angstroms; 0 if not stated

  [[nodiscard]] Labels to(at::Device device) const;
};

Labels make_labels(const std::vector<data::Example>& examples);  // On the CPU.

// AF3 section 4.2: within each residue, swaps equivalent atoms such as OP1 and OP2 wherever that
// brings the labels closer to the prediction x, [batch, 1, atoms, 3].
Labels match_symmetric_atoms(const Labels& labels, const std::vector<data::Example>& examples,
                             const Tensor& x);

}  // namespace stemloop::fold
