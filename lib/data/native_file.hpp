#pragma once

#include <string>

#include "data/example.hpp"

namespace stemloop::data {

// The resolved atoms of one chain as mmCIF: chain A, numbered by position in its sequence, as a
// prediction of that sequence is.
std::string native_cif(const Example& example);

}  // namespace stemloop::data
