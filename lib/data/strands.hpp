// Which chains of a file are trained on together.
#pragma once

#include <vector>

#include "mol/structure.hpp"

namespace stemloop::data {

enum class Grouping {
  kPaired,  // An RNA chain, with the RNA and DNA strands that it cannot fold without.
  kSingle,  // Each RNA chain alone.
  kFile,    // Every polymer.
};

// Indices in structure.chains, in file order. Every group has RNA. Unless chains are single, one
// that overlaps a longer chain in space is in no group.
std::vector<std::vector<size_t>> group_chains(const mol::Structure& structure, Grouping grouping);

}  // namespace stemloop::data
