// An RNA alignment as a set stores it: four bits a cell, and a list of the insertions.
#pragma once

#include <string>

#include "data/packing.hpp"
#include "seq/alignment.hpp"

namespace stemloop::data {

std::string pack_alignment(const seq::Alignment& alignment);
seq::Alignment unpack_alignment(Unpacker in, const std::string& query);

}  // namespace stemloop::data
