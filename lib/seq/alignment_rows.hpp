// What the alignment parsers share.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "seq/compact_alignment.hpp"
#include "seq/lines.hpp"

namespace stemloop::seq {

// Letters inserted before a column, or after the last.
struct Insertion {
  uint32_t column = 0;
  uint16_t count = 0;
};

// A row over the query's columns, or over some of them.
struct Row {
  std::string letters;                // Upper case, U for T in RNA, and '-' for any gap.
  std::vector<Insertion> insertions;  // By rising column.
};

// A mask has one of these for each symbol of a row's text. It is a string so that memchr finds
// runs.
constexpr char kOutside = 0, kInColumn = 1;

// The mask of rows that are as long as the query's text: its letters are the columns.
std::string column_mask(std::string_view query_text);

// Throws unless `text`, the row called `name` at `line`, has only letters and gaps.
void check_symbols(std::string_view text, const Lines& lines, int64_t line, std::string_view name);

// For a checked text and its mask. Letters outside the columns are insertions.
void project(std::string_view text, std::string_view mask, const AlignmentOptions& options,
             Row& row);

// Collects the first max_depth distinct rows.
class DistinctRows {
 public:
  // Throws if the query's letters are not of the expected molecule.
  DistinctRows(std::string_view query_text, const Lines& lines, const AlignmentOptions& options);

  [[nodiscard]] bool full() const { return std::ssize(starts_) >= max_depth_; }
  void add(const Row& row);
  CompactAlignment finish(int64_t rows_read);

 private:
  int64_t max_depth_;
  CompactAlignment alignment_;  // Its types are letters until finish(): R and N have one type.
  std::unordered_multimap<uint64_t, int64_t> starts_;  // Each row's first cell, by its hash.
};

// Insertion counts saturate; the network sees no difference between long and longer.
constexpr uint16_t add_insertions(uint16_t count, int more) {
  return static_cast<uint16_t>(count + more > INT16_MAX ? INT16_MAX : count + more);
}

// Each reads one alignment: up to a NUL, "//" or the end of the file.
CompactAlignment parse_a3m(Lines& lines, const AlignmentOptions& options);  // Aligned FASTA too.
CompactAlignment parse_stockholm(Lines& lines, const AlignmentOptions& options);

}  // namespace stemloop::seq
