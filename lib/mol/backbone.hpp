#pragma once

#include <vector>

#include "mol/complex.hpp"

namespace stemloop::mol {

// An O3'-P bond is 1.6 angstroms long; beyond this, viewers and force fields see two chains.
constexpr float kLongestBackboneLink = 2.0F;

struct BackboneBreak {
  int residue = 0;     // Index in Complex::residues; the break is between it and the next.
  float distance = 0;  // From its O3' to the next P, in angstroms.
};

// The phosphodiester links of RNA and DNA chains that are too long to be bonds.
std::vector<BackboneBreak> backbone_breaks(const Complex& complex,
                                           const std::vector<Point>& positions);

}  // namespace stemloop::mol
