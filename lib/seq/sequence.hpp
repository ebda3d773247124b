// The letters of a polymer, whichever file they came from.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "seq/job.hpp"

namespace stemloop::seq {

constexpr int64_t kMaxSequenceLength = 1'000'000;

constexpr bool is_lower(char symbol) { return symbol >= 'a' && symbol <= 'z'; }
constexpr bool is_letter(char symbol) {
  return is_lower(symbol) || (symbol >= 'A' && symbol <= 'Z');
}
constexpr char to_upper(char symbol) {
  return is_lower(symbol) ? static_cast<char>(symbol - 'a' + 'A') : symbol;
}

std::string name_of(Molecule molecule);  // "protein", "RNA", "DNA" or "ligand"

// Upper case without blanks, with U in RNA and T in DNA. A letter that names no standard residue
// becomes N (protein: X) with a warning; anything else throws. `place` begins each message.
std::string normalise_sequence(Molecule molecule, std::string_view text, const std::string& place);

// "position 12 is G, expected U", for two sequences that differ.
std::string first_difference(std::string_view found, std::string_view expected);

// A character for a message: 'x', or its code if it does not print.
std::string quoted_symbol(char symbol);

}  // namespace stemloop::seq
