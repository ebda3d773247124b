// What a coordinate file says about its experiment.
#pragma once

#include <string_view>

#include "mol/structure.hpp"

namespace gemmi {
struct Structure;
namespace cif {
struct Block;
}
}  // namespace gemmi

namespace stemloop::mol {

// Takes the release date or the method from a PDB record that has one.
void read_pdb_header(std::string_view line, Structure& summary);

// The same for mmCIF, and whatever gemmi left out of `parsed`. RNA3DB's one-chain files keep their
// date and sequence in places of their own.
void read_cif_header(gemmi::cif::Block& block, bool from_rna3db, gemmi::Structure& parsed,
                     Structure& summary);

}  // namespace stemloop::mol
