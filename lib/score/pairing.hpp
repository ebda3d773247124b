// Which residue of a model stands for which residue of the native. Shape plays no part in this.
#pragma once

#include <span>
#include <vector>

#include "score/trace.hpp"

namespace stemloop::score {

using Residues = std::span<const TraceResidue>;

constexpr int kBeyondChance = 12;  // Identical bases that unrelated sequences seldom share.

struct ResiduePair {
  int model = 0, native = 0;  // Indices.
};

struct Pairing {
  std::vector<ResiduePair> pairs;  // In the native's order.
  int mismatches = 0;              // Pairs of two known, different bases.
  bool same_numbers = true;        // In every pair.
  bool related = false;            // The sequences are evidently of one molecule.

  [[nodiscard]] int matches() const { return static_cast<int>(pairs.size()) - mismatches; }
};

// By residue number and insertion code, unless the sequences are related and align better in
// another way.
Pairing pair_residues(Residues model, Residues native);

// US-align's -TMscore 1: one pass down both chains, comparing numbers without insertion codes.
Pairing pair_as_usalign(Residues model, Residues native);

}  // namespace stemloop::score
