#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "seq/alignment.hpp"
#include "seq/alignment_reader.hpp"

namespace stemloop::seq {

// An Alignment as it is parsed and stored. Few cells have insertions, so those are listed.
struct CompactAlignment {
  Molecule molecule = Molecule::kRna;
  std::string query;
  std::vector<uint8_t> types;            // [depth, width]
  std::vector<int64_t> insertion_cells;  // Rising indices into types.
  std::vector<uint16_t> insertion_counts;
  int64_t rows_read = 0;

  [[nodiscard]] int64_t width() const { return std::ssize(query); }
  [[nodiscard]] int64_t depth() const { return std::ssize(types) / width(); }
};

// read_alignment(), in a third of the memory.
CompactAlignment read_compact_alignment(const AlignmentSource& source,
                                        const AlignmentOptions& options = {});

Alignment expand(CompactAlignment compact);

}  // namespace stemloop::seq
