#pragma once

#include <string>

#include "mol/component.hpp"

namespace stemloop::mol {

// A CIF block from which parse_components() gives the same component again, but for its name.
std::string component_cif(const Component& component);

}  // namespace stemloop::mol
