// One entry of a chemical component dictionary: a residue, ligand or ion, without hydrogens.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mol/complex.hpp"
#include "seq/job.hpp"

namespace stemloop::mol {

struct ComponentAtom {
  std::string name;
  int element = 0;  // Atomic number.
  int charge = 0;
  bool leaving = false;  // Lost when its neighbour bonds to another residue.
  bool has_position = false;
  std::array<double, 3> position{};  // Angstroms: ideal coordinates, or else the model's.
};

enum class BondOrder { kSingle, kDouble, kTriple, kAromatic };

struct ComponentBond {
  IndexPair atoms{};
  BondOrder order = BondOrder::kSingle;
};

struct Component {
  std::string code;
  std::string name;
  std::string type;                                 // _chem_comp.type, in upper case.
  seq::Molecule molecule = seq::Molecule::kLigand;  // The kind of polymer that it links into.
  char parent = '?';                                // One-letter code.
  std::vector<ComponentAtom> atoms;
  std::vector<ComponentBond> bonds;
  std::vector<std::vector<int>> symmetries;  // See find_symmetries().

  [[nodiscard]] int find(std::string_view atom_name) const;  // -1 if absent.
  [[nodiscard]] std::vector<int> neighbours(int atom) const;

  // The clusters of leaving atoms attached to an atom that stays, in dictionary order.
  [[nodiscard]] std::vector<std::vector<int>> leaving_groups(int atom) const;
};

}  // namespace stemloop::mol
