#pragma once

#include <vector>

#include "mol/component.hpp"

namespace stemloop::mol {

constexpr size_t kMaxSymmetries = 1000;  // As in Protenix; a hexammine ion has 720 orders.

// The other atom orders that describe the same molecule, ascending. Charge and protonation are
// ignored, so a phosphate's or carboxylate's oxygens are all alike; so is stereochemistry.
std::vector<std::vector<int>> find_symmetries(const Component& component);

}  // namespace stemloop::mol
