// What the atom and residue names of a coordinate file stand for.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "mol/structure.hpp"

namespace stemloop::mol {

// Today's name for an atom of a nucleotide: C1' for C1*, OP1 for O1P.
std::string modern_atom_name(std::string name);

// Today's name for a standard nucleotide as older files, AMBER, CHARMM or Rosetta write it.
// Any other name is returned as it is.
std::string modern_component(const std::string& name);

bool is_standard_component(std::string_view name);

using DeclaredParents = std::map<std::string, std::string>;  // By component, from MODRES.

// Sets molecule, parent and modified from, in this order: the component's name if it is standard,
// the parent that the file declares, gemmi's residue table, and the atoms.
void identify(StructureResidue& residue, const DeclaredParents& parents);

}  // namespace stemloop::mol
