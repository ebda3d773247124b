#include "mol/component_writer.hpp"

#include <array>
#include <gemmi/cifdoc.hpp>
#include <gemmi/elem.hpp>
#include <iomanip>
#include <limits>
#include <sstream>

namespace stemloop::mol {

std::string component_cif(const Component& component) {
  using gemmi::cif::quote;
  constexpr std::array kOrders{"SING", "DOUB", "TRIP", "AROM"};  // In the order of BondOrder.
  std::ostringstream text;
  text << std::setprecision(std::numeric_limits<double>::max_digits10);
  text << "data_" << component.code << "\n_chem_comp.id " << quote(component.code)
       << "\n_chem_comp.type " << quote(component.type) << "\n_chem_comp.one_letter_code "
       << quote({component.parent}) << "\nloop_\n";
  for (const char* column :
       {"atom_id", "type_symbol", "charge", "pdbx_leaving_atom_flag", "pdbx_model_Cartn_x_ideal",
        "pdbx_model_Cartn_y_ideal", "pdbx_model_Cartn_z_ideal"}) {
    text << "_chem_comp_atom." << column << '\n';
  }
  for (const ComponentAtom& atom : component.atoms) {
    text << quote(atom.name) << ' ' << gemmi::Element(atom.element).uname() << ' ' << atom.charge
         << (atom.leaving ? " Y" : " N");
    for (const double coordinate : atom.position) {
      if (atom.has_position) {
        text << ' ' << coordinate;
      } else {
        text << " ?";
      }
    }
    text << '\n';
  }
  if (component.bonds.empty()) return text.str();
  text << "loop_\n";
  for (const char* column : {"atom_id_1", "atom_id_2", "value_order"}) {
    text << "_chem_comp_bond." << column << '\n';
  }
  for (const auto& [atoms, order] : component.bonds) {
    text << quote(component.atoms[atoms[0]].name) << ' ' << quote(component.atoms[atoms[1]].name)
         << ' ' << kOrders.at(static_cast<size_t>(order)) << '\n';
  }
  return text.str();
}

}  // namespace stemloop::mol
