#include "mol/backbone.hpp"

#include "mol/residue_names.hpp"

namespace stemloop::mol {

std::vector<BackboneBreak> backbone_breaks(const Complex& complex,
                                           const std::vector<Point>& positions) {
  std::vector<BackboneBreak> breaks;
  for (int index = 0; index + 1 < std::ssize(complex.residues); ++index) {
    const Residue& before = complex.residues[index];
    const Residue& after = complex.residues[index + 1];
    if (after.chain != before.chain || after.number != before.number + 1) continue;
    if (!is_nucleic(complex.chains[before.chain].molecule)) continue;
    const int oxygen = find_atom(complex, before, "O3'");
    const int phosphorus = find_atom(complex, after, "P");
    if (oxygen < 0 || phosphorus < 0) continue;
    const BackboneBreak link{index, distance(positions[oxygen], positions[phosphorus])};
    if (link.deviation() > kBackboneLinkTolerance) breaks.push_back(link);
  }
  return breaks;
}

}  // namespace stemloop::mol
