// What the alignment parsers share.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "seq/alignment_reader.hpp"
#include "seq/lines.hpp"

namespace stemloop::seq {

// A row over the query's columns, or over some of them.
struct Row {
  std::string letters;               // Upper case, or '-'.
  std::vector<uint16_t> insertions;  // Before each column, and one more count for after the last.
};

class Alphabet {
 public:
  explicit Alphabet(const AlignmentOptions& options);

  // The one spelling of a symbol: upper case, U for T in RNA, '-' for any gap; 0 if it is invalid.
  [[nodiscard]] char spell(char symbol) const { return spelling_[static_cast<uint8_t>(symbol)]; }

  // Throws unless `text`, the row called `name` at `line`, has only letters and gaps.
  void check(std::string_view text, const Lines& lines, int64_t line, std::string_view name) const;

  // For checked texts of one length: letters under the query's gaps are insertions.
  void project(std::string_view text, std::string_view query_text, Row& row) const;

  // An alignment without rows yet. Throws if the letters are not of the expected molecule.
  [[nodiscard]] Alignment start(std::string_view query_text, const Lines& lines) const;
  void append(const Row& row, Alignment& alignment) const;

 private:
  Molecule molecule_;
  std::array<char, 256> spelling_{};
  std::array<uint8_t, 256> types_{};
};

// Insertion counts saturate; the network sees no difference between long and longer.
constexpr uint16_t add_insertions(uint16_t count, int more) {
  return static_cast<uint16_t>(count + more > INT16_MAX ? INT16_MAX : count + more);
}

// Each reads one alignment: up to a NUL, "//" or the end of the file.
Alignment parse_a3m(Lines& lines, const AlignmentOptions& options);  // Aligned FASTA too.
Alignment parse_stockholm(Lines& lines, const AlignmentOptions& options);

}  // namespace stemloop::seq
