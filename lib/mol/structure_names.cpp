#include "mol/structure_names.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <gemmi/resinfo.hpp>
#include <utility>

namespace stemloop::mol {
namespace {

using seq::Molecule;
using Renaming = std::pair<std::string_view, std::string_view>;

bool is_one_of(char letter, std::string_view letters) {
  return letters.find(letter) != std::string_view::npos;
}

bool identify_by_table(StructureResidue& residue, const std::string& name) {
  const gemmi::ResidueInfo& info = gemmi::find_tabulated_residue(name);
  if (!info.is_nucleic_acid() && !info.is_amino_acid()) return false;
  const auto letter = static_cast<char>(std::toupper(info.one_letter_code));
  if (info.is_amino_acid()) {
    residue.molecule = Molecule::kProtein;
    residue.parent = is_one_of(letter, "ACDEFGHIKLMNPQRSTVWY") ? letter : 'X';
  } else {
    residue.molecule = info.is_rna() ? Molecule::kRna : Molecule::kDna;
    residue.parent = is_one_of(letter, "ACGTU") ? letter : 'N';
  }
  return true;
}

char base_from_atoms(const StructureResidue& residue) {
  const auto has = [&](std::string_view name) { return residue.find(name) != nullptr; };
  if (has("N9")) {
    if (has("N6")) return 'A';
    return has("O6") && has("N2") ? 'G' : 'N';
  }
  if (has("N4")) return 'C';
  return has("N3") && (has("O4") || has("S4")) ? 'U' : 'N';
}

void identify_by_atoms(StructureResidue& residue) {
  const auto has = [&](std::string_view name) { return residue.find(name) != nullptr; };
  if (has("C1'") && has("C4'")) {
    // A sugar without O2' may still be a ribose analogue, such as 2'-fluoro.
    const bool ribose = std::ranges::any_of(residue.atoms, [](const StructureAtom& atom) {
      return atom.name.ends_with("2'") && atom.name != "C2'";
    });
    residue.molecule = ribose || has("F") ? Molecule::kRna : Molecule::kDna;
    residue.parent = base_from_atoms(residue);
  } else if (has("N") && has("CA") && has("C")) {
    residue.molecule = Molecule::kProtein;
    residue.parent = 'X';
  }
}

}  // namespace

std::string modern_atom_name(std::string name) {
  static constexpr std::array<Renaming, 4> kRenamed{
      {{"O1P", "OP1"}, {"O2P", "OP2"}, {"O3P", "OP3"}, {"C5M", "C7"}}};
  std::ranges::replace(name, '*', '\'');
  const auto* found = std::ranges::find(kRenamed, name, &Renaming::first);
  return found == kRenamed.end() ? name : std::string(found->second);
}

std::string modern_component(const std::string& name) {
  static constexpr std::array<Renaming, 11> kRenamed{{{"ADE", "A"},
                                                      {"CYT", "C"},
                                                      {"GUA", "G"},
                                                      {"URA", "U"},
                                                      {"URI", "U"},
                                                      {"THY", "DT"},
                                                      {"T", "DT"},
                                                      {"RAD", "A"},
                                                      {"RCY", "C"},
                                                      {"RGU", "G"},
                                                      {"RUR", "U"}}};
  const auto* found = std::ranges::find(kRenamed, name, &Renaming::first);
  if (found != kRenamed.end()) return std::string(found->second);

  // [R, r or D] base [5 or 3]: the digit marks the end of a chain.
  std::string_view base = name;
  if (base.ends_with('5') || base.ends_with('3')) base.remove_suffix(1);
  if (base.size() == 2 && base[0] == 'D' && is_one_of(base[1], "ACGT")) return std::string(base);
  if (base.size() == 2 && is_one_of(base[0], "Rr")) base.remove_prefix(1);
  if (base.size() != 1 || !is_one_of(base[0], "ACGUacgu")) return name;
  return {static_cast<char>(std::toupper(base[0]))};
}

bool is_standard_component(std::string_view name) {
  static constexpr std::array<std::string_view, 20> kAminoAcids{
      "ALA", "ARG", "ASN", "ASP", "CYS", "GLN", "GLU", "GLY", "HIS", "ILE",
      "LEU", "LYS", "MET", "PHE", "PRO", "SER", "THR", "TRP", "TYR", "VAL"};
  if (name.size() == 1) return name == "A" || name == "C" || name == "G" || name == "U";
  if (name.size() == 2) return name[0] == 'D' && is_one_of(name[1], "ACGT");
  return std::ranges::binary_search(kAminoAcids, name);
}

void identify(StructureResidue& residue, const DeclaredParents& parents) {
  residue.modified = !is_standard_component(residue.component);
  if (!residue.modified) {
    identify_by_table(residue, residue.component);
    return;
  }
  const auto declared = parents.find(residue.component);
  const std::string parent = declared == parents.end() ? "" : modern_component(declared->second);
  if (!identify_by_table(residue, is_standard_component(parent) ? parent : residue.component)) {
    identify_by_atoms(residue);
  } else if (residue.molecule != Molecule::kProtein && residue.parent == 'N') {
    residue.parent = base_from_atoms(residue);
  }
  if (residue.molecule == Molecule::kRna && residue.parent == 'T') residue.parent = 'U';
  if (residue.molecule == Molecule::kDna && residue.parent == 'U') residue.parent = 'T';
}

}  // namespace stemloop::mol
