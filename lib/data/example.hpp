#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "mol/complex.hpp"

namespace stemloop::data {

// An experimental structure laid over the atoms that the network predicts.
struct Example {
  std::string name;
  mol::Complex complex;
  std::vector<mol::Point> positions;  // [atoms]; the origin where unresolved
  std::vector<uint8_t> resolved;      // [atoms]
  float resolution = 0;               // Angstroms; 0 if not stated.
};

// The atoms of a given complex, looked up by chain, residue number and atom name.
Example label_complex(const mol::Complex& complex, const std::string& structure_path);

// Exactly `size` token indices, ascending (AF3 section 2.7); all of them if there are fewer.
std::vector<int> contiguous_crop(const Example& example, int size, Random& random);
std::vector<int> spatial_crop(const Example& example, int size, Random& random);

// Chains and residue numbers keep their values; frames, bonds and symmetries that lose an atom go.
Example select_tokens(const Example& example, const std::vector<int>& tokens);

}  // namespace stemloop::data
