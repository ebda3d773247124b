#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "mol/component.hpp"

namespace stemloop::mol {

// Every block of CIF text that has a _chem_comp_atom table, in wwPDB's layout. Throws InputError
// about `source` if there is none, or one is incomplete.
std::vector<Component> parse_components(std::string_view cif_text, const std::string& source);

}  // namespace stemloop::mol
