#include "mol/component_reader.hpp"

#include <gemmi/elem.hpp>
#include <gemmi/numb.hpp>
#include <gemmi/read_cif.hpp>
#include <gemmi/util.hpp>

#include <algorithm>
#include <cmath>

#include "core/error.hpp"
#include "core/text.hpp"
#include "mol/symmetry.hpp"

namespace stemloop::mol {
namespace {

namespace cif = gemmi::cif;

constexpr size_t kMaxAtoms = 2000;    // wwPDB's largest entries have a few hundred.
constexpr size_t kMaxNameLength = 4;  // The network reads four characters of an atom's name.

std::string text_of(const cif::Block& block, const std::string& tag) {
  const std::string* value = nullptr;
  if (const cif::Item* item = block.find_loop_item(tag); item != nullptr) {
    const int column = item->loop.find_tag(tag);
    if (item->loop.length() > 0) value = &item->loop.val(0, column);
  } else {
    value = block.find_value(tag);
  }
  return value == nullptr ? "" : gemmi::trim_str(cif::as_string(*value));
}

seq::Molecule linked_polymer(const std::string& type) {
  const auto has = [&](const char* word) { return type.find(word) != std::string::npos; };
  if (has("PEPTIDE") && type != "PEPTIDE-LIKE") return seq::Molecule::kProtein;
  if (has("DNA")) return seq::Molecule::kDna;
  return has("RNA") ? seq::Molecule::kRna : seq::Molecule::kLigand;
}

cif::Table coordinate_table(cif::Block& block, const std::string& prefix,
                            const std::string& suffix) {
  return block.find("_chem_comp_atom.", {"atom_id", prefix + "x" + suffix, prefix + "y" + suffix,
                                         prefix + "z" + suffix});
}

bool is_placed(const cif::Table::Row& row) { return row.has2(1) && row.has2(2) && row.has2(3); }

int count_placed(cif::Table& table) {
  int placed = 0;
  for (const auto row : table) placed += is_placed(row) ? 1 : 0;
  return placed;
}

// The ideal coordinates, unless the model's place more atoms.
void read_conformer(cif::Block& block, Component& component) {
  cif::Table ideal = coordinate_table(block, "pdbx_model_Cartn_", "_ideal");
  cif::Table model = coordinate_table(block, "model_Cartn_", "");
  for (const auto row : count_placed(model) > count_placed(ideal) ? model : ideal) {
    const int index = component.find(row.str(0));
    if (index < 0 || !is_placed(row)) continue;
    ComponentAtom& atom = component.atoms[index];
    atom.has_position = true;
    for (int axis = 0; axis < 3; ++axis) {
      atom.position[axis] = cif::as_number(row[axis + 1]);
      if (!std::isfinite(static_cast<float>(atom.position[axis]))) {
        throw Error("atom ", atom.name, " has the coordinate ", row[axis + 1],
                    "; expected a number with a decimal point");
      }
    }
  }
  if (component.atoms.size() == 1) component.atoms[0].has_position = true;
  if (std::ranges::none_of(component.atoms, &ComponentAtom::has_position)) {
    throw Error("no atom has coordinates; give _chem_comp_atom.pdbx_model_Cartn_x_ideal, y and z");
  }
}

// Returns the names of the hydrogens, which are left out.
std::vector<std::string> read_atoms(cif::Block& block, Component& component) {
  std::vector<std::string> hydrogens;
  for (auto row : block.find("_chem_comp_atom.",
                             {"atom_id", "type_symbol", "?charge", "?pdbx_leaving_atom_flag"})) {
    const std::string name = row.str(0);
    const gemmi::Element element(row.str(1));
    if (element.is_hydrogen()) {
      hydrogens.push_back(name);
      continue;
    }
    if (element == gemmi::El::X) throw Error("atom ", name, " has the unknown element ", row[1]);
    const bool printable = std::ranges::all_of(name, [](char c) { return c > ' ' && c <= '~'; });
    if (name.empty() || name.size() > kMaxNameLength || !printable) {
      throw Error("the atom name \"", name, "\" is not 1 to 4 printable characters; rename it");
    }
    if (component.find(name) >= 0) throw Error("two atoms are named ", name, "; rename one");
    if (component.atoms.size() == kMaxAtoms) throw Error("more than ", kMaxAtoms, " heavy atoms");
    component.atoms.push_back({.name = name,
                               .element = element.atomic_number(),
                               .charge = row.has2(2) ? cif::as_int(row[2]) : 0,
                               .leaving = row.has(3) && upper_case(row.str(3)) == "Y"});
  }
  if (component.atoms.empty()) {
    throw Error("no heavy atom with both _chem_comp_atom.atom_id and type_symbol");
  }
  return hydrogens;
}

BondOrder bond_order(const std::string& value, bool aromatic) {
  if (aromatic || gemmi::istarts_with(value, "arom")) return BondOrder::kAromatic;
  if (gemmi::istarts_with(value, "doub")) return BondOrder::kDouble;
  return gemmi::istarts_with(value, "trip") ? BondOrder::kTriple : BondOrder::kSingle;
}

void read_bonds(cif::Block& block, const std::vector<std::string>& hydrogens,
                Component& component) {
  for (auto row : block.find("_chem_comp_bond.",
                             {"atom_id_1", "atom_id_2", "?value_order", "?pdbx_aromatic_flag"})) {
    IndexPair atoms{};
    for (int end = 0; end < 2; ++end) {
      atoms[end] = component.find(row.str(end));
      if (atoms[end] < 0 && std::ranges::count(hydrogens, row.str(end)) == 0) {
        throw Error("a bond names the atom ", row.str(end), ", which _chem_comp_atom lacks");
      }
    }
    if (atoms[0] < 0 || atoms[1] < 0) continue;
    if (atoms[0] == atoms[1]) throw Error("atom ", row.str(0), " is bonded to itself");
    const bool aromatic = row.has(3) && upper_case(row.str(3)) == "Y";
    component.bonds.push_back({atoms, bond_order(row.has(2) ? row.str(2) : "", aromatic)});
  }
}

Component read_component(cif::Block& block) {
  Component component;
  component.code = text_of(block, "_chem_comp.id");
  if (component.code.empty()) component.code = block.name;
  component.name = text_of(block, "_chem_comp.name");
  component.type = upper_case(text_of(block, "_chem_comp.type"));
  component.molecule = linked_polymer(component.type);
  const std::string letters = upper_case(text_of(block, "_chem_comp.one_letter_code"));
  if (letters.size() == 1) component.parent = letters[0];
  read_bonds(block, read_atoms(block, component), component);
  if (component.bonds.empty() && component.atoms.size() > 1) {
    throw Error("several atoms but no bonds; add the _chem_comp_bond table");
  }
  read_conformer(block, component);
  component.symmetries = find_symmetries(component);
  return component;
}

}  // namespace

std::vector<Component> parse_components(std::string_view cif_text, const std::string& source) {
  cif::Document document;
  try {
    document = gemmi::read_cif_from_memory(cif_text.data(), cif_text.size(), "line");
  } catch (const std::runtime_error& fault) {
    throw InputError(source, "not valid CIF: ", fault.what());
  }
  std::vector<Component> components;
  for (cif::Block& block : document.blocks) {
    if (!block.has_tag("_chem_comp_atom.atom_id")) continue;
    try {
      components.push_back(read_component(block));
    } catch (const std::exception& fault) {
      throw InputError(source, "component ", block.name, ": ", fault.what());
    }
  }
  if (components.empty()) {
    throw InputError(source, "no _chem_comp_atom table; expected chemical components in the ",
                     "layout of wwPDB's dictionary");
  }
  return components;
}

}  // namespace stemloop::mol
