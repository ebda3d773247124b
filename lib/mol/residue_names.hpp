// The standard residues: those that are one token each.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "seq/job.hpp"

namespace stemloop::mol {

// The dictionary code for a sequence letter; N, DN or UNK if the letter names no standard residue.
std::string standard_code(seq::Molecule molecule, char letter);

// The residue type of a standard code; seq::kGapType for any other.
uint8_t type_of_code(std::string_view code);

constexpr bool is_nucleic(seq::Molecule molecule) {
  return molecule == seq::Molecule::kRna || molecule == seq::Molecule::kDna;
}

}  // namespace stemloop::mol
