#pragma once

#include <cmath>
#include <vector>

#include "mol/complex.hpp"

namespace stemloop::mol {

// Angstroms. Much longer, and viewers see two chains; much shorter, and the atoms overlap.
constexpr float kBackboneLink = 1.6F, kBackboneLinkTolerance = 0.4F;

struct BackboneBreak {
  int residue = 0;     // Index in Complex::residues; the break is between it and the next.
  float distance = 0;  // From its O3' to the next P, in angstroms.

  [[nodiscard]] float deviation() const { return std::abs(distance - kBackboneLink); }
};

// The phosphodiester links of RNA and DNA chains that are too long or too short to be bonds.
std::vector<BackboneBreak> backbone_breaks(const Complex& complex,
                                           const std::vector<Point>& positions);

}  // namespace stemloop::mol
