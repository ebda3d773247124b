#include "data/native_file.hpp"

#include <gemmi/cifdoc.hpp>
#include <gemmi/elem.hpp>
#include <sstream>

#include "io/table.hpp"

namespace stemloop::data {

std::string native_cif(const Example& example) {
  using gemmi::cif::quote;
  const mol::Complex& complex = example.complex;
  std::ostringstream text;
  text << "data_" << example.name << "\n#\n_entity.id 1\n_entity.type polymer\n#\nloop_\n";
  for (const char* column :
       {"group_PDB", "id", "type_symbol", "label_atom_id", "label_alt_id", "label_comp_id",
        "label_asym_id", "label_entity_id", "label_seq_id", "pdbx_PDB_ins_code", "Cartn_x",
        "Cartn_y", "Cartn_z", "occupancy", "B_iso_or_equiv", "auth_seq_id", "auth_asym_id",
        "pdbx_PDB_model_num"}) {
    text << "_atom_site." << column << '\n';
  }
  int serial = 0;
  for (size_t index = 0; index < complex.atoms.size(); ++index) {
    if (example.resolved[index] == 0) continue;
    const mol::Atom& atom = complex.atoms[index];
    const mol::Residue& residue = complex.residues[complex.tokens[atom.token].residue];
    text << (residue.standard ? "ATOM " : "HETATM ") << ++serial << ' '
         << gemmi::Element(atom.element).uname() << ' ' << quote(atom.name) << " . "
         << quote(residue.component) << " A 1 " << residue.number << " ?";
    for (const float coordinate : example.positions[index]) text << ' ' << io::fixed(coordinate, 3);
    text << " 1 0 " << residue.number << " A 1\n";
  }
  text << "#\n";
  return text.str();
}

}  // namespace stemloop::data
