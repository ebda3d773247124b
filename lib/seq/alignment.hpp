#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "seq/job.hpp"

namespace stemloop::seq {

// Residue types as Protenix numbers them: amino acids 0-19, unknown or ligand 20, then
// A G C U N, DA DG DC DT DN and the gap.
constexpr int kResidueTypes = 32;
constexpr uint8_t kUnknownType = 20;
constexpr uint8_t kGapType = 31;

uint8_t residue_type(Molecule molecule, char letter);

// One chain's alignment over the query's columns, without repeated rows. Row 0 is the query.
struct Alignment {
  Molecule molecule = Molecule::kRna;
  std::string query;
  std::vector<uint8_t> types;        // [depth, width]
  std::vector<uint16_t> insertions;  // [depth, width]: letters inserted before each column
  int64_t rows_read = 0;             // Before repeats and rows past the depth limit were dropped.

  [[nodiscard]] int64_t width() const { return static_cast<int64_t>(query.size()); }
  [[nodiscard]] int64_t depth() const { return static_cast<int64_t>(types.size()) / width(); }
};

// Adds the rows of `more`, an alignment of the same query, that `alignment` does not have yet.
void append_rows(Alignment& alignment, const Alignment& more, int64_t max_depth);

}  // namespace stemloop::seq
