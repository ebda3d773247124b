#include "mol/residue_names.hpp"

#include <algorithm>
#include <array>

#include "seq/alignment.hpp"

namespace stemloop::mol {
namespace {

// Indexed by residue type.
constexpr std::array<std::string_view, seq::kGapType> kCodes = {
    "ALA", "ARG", "ASN", "ASP", "CYS", "GLN", "GLU", "GLY", "HIS", "ILE", "LEU",
    "LYS", "MET", "PHE", "PRO", "SER", "THR", "TRP", "TYR", "VAL", "UNK", "A",
    "G",   "C",   "U",   "N",   "DA",  "DG",  "DC",  "DT",  "DN"};

}  // namespace

std::string standard_code(seq::Molecule molecule, char letter) {
  const std::string_view letters = molecule == seq::Molecule::kRna   ? "AGCU"
                                   : molecule == seq::Molecule::kDna ? "AGCT"
                                                                     : "ARNDCQEGHILKMFPSTWYV";
  const char unknown = is_nucleic(molecule) ? 'N' : 'X';
  const bool known = letters.find(letter) != std::string_view::npos;
  return std::string(kCodes.at(seq::residue_type(molecule, known ? letter : unknown)));
}

uint8_t type_of_code(std::string_view code) {
  return static_cast<uint8_t>(std::ranges::find(kCodes, code) - kCodes.begin());
}

}  // namespace stemloop::mol
