// The local distance difference test (Mariani et al. 2013), without its stereochemistry checks.
#pragma once

#include <span>
#include <vector>

#include "mol/complex.hpp"

namespace stemloop::score {

struct Lddt {
  double overall = 0;              // 0 to 1, over all pairs; 0 if there are none.
  std::vector<double> by_residue;  // NaN for a residue in no pair.
};

// Over the pairs of atoms in different residues that the native has within 15 angstroms. The three
// spans describe the same atoms; residues are numbered from 0 up to `residue_count`.
Lddt lddt(std::span<const mol::Point> model, std::span<const mol::Point> native,
          std::span<const int> residues, int residue_count);

}  // namespace stemloop::score
