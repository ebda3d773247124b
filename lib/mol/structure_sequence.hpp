// Where the residues that have coordinates lie in the sequence that a file states.
#pragma once

#include <string>
#include <vector>

#include "mol/structure_names.hpp"

namespace gemmi {
struct Residue;
}

namespace stemloop::mol {

// Sets the chain's full sequence and its residues' positions, or neither if the two disagree.
// `stated` holds component names, and `sources` the chain's residues as gemmi read them.
bool place_in_sequence(const std::vector<std::string>& stated,
                       const std::vector<const gemmi::Residue*>& sources,
                       const DeclaredParents& parents, StructureChain& chain);

}  // namespace stemloop::mol
