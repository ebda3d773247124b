// What the ModelCIF and PDB writers share.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "mol/complex.hpp"
#include "mol/model_writer.hpp"

namespace stemloop::mol {

// The residues of each chain.
std::vector<std::span<const Residue>> residues_by_chain(const Complex& complex);

const Residue& residue_of_atom(const Complex& complex, int atom);

// One line of printable ASCII, short enough for either format.
std::string plain_line(std::string_view text);

// The models and settings, as one plain line.
std::string describe_method(const Provenance& provenance);

}  // namespace stemloop::mol
