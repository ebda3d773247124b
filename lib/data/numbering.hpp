#pragma once

#include <string>
#include <vector>

#include "mol/structure.hpp"

namespace stemloop::data {

// A chain's whole sequence, and where in it the observed residues are.
struct Numbering {
  std::string sequence;
  std::vector<int> positions;  // [observed residues], from 1, ascending.
  bool stated = false;         // By the file; otherwise unobserved letters only mark the breaks.
};

// Without a stated sequence, the backbone decides: a break leaves a gap, filled with N or X, as
// wide as the author's numbers say, and a jump in the numbers of bonded residues leaves none.
Numbering number_residues(const mol::StructureChain& chain);

}  // namespace stemloop::data
