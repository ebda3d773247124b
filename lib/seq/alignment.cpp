#include "seq/alignment.hpp"

#include <string_view>
#include <unordered_set>

namespace stemloop::seq {
namespace {

uint8_t index_in(std::string_view alphabet, char letter, int first) {
  const size_t index = alphabet.find(letter);
  return static_cast<uint8_t>(first + (index == std::string_view::npos ? alphabet.size() : index));
}

// Alignments hold B (D or N), Z (E or Q) and U (selenocysteine).
char nearest_amino_acid(char letter) {
  const size_t index = std::string_view("BZU").find(letter);
  return index == std::string_view::npos ? letter : "DEC"[index];
}

std::string row_types(const Alignment& alignment, int64_t row) {
  const auto first = alignment.types.begin() + row * alignment.width();
  return {first, first + alignment.width()};
}

}  // namespace

uint8_t residue_type(Molecule molecule, char letter) {
  if (letter == '-') return kGapType;
  switch (molecule) {
    case Molecule::kProtein:
      return index_in("ARNDCQEGHILKMFPSTWYV", nearest_amino_acid(letter), 0);
    case Molecule::kRna:
      return index_in("AGCU", letter, kUnknownType + 1);
    case Molecule::kDna:
      return index_in("AGCT", letter, kUnknownType + 6);
    case Molecule::kLigand:
      break;
  }
  return kUnknownType;
}

void append_rows(Alignment& alignment, const Alignment& more, int64_t max_depth) {
  std::unordered_set<std::string> seen;
  for (int64_t row = 0; row < alignment.depth(); ++row) seen.insert(row_types(alignment, row));
  const int64_t width = more.width();
  for (int64_t row = 0; row < more.depth() && alignment.depth() < max_depth; ++row) {
    if (!seen.insert(row_types(more, row)).second) continue;
    const auto types = more.types.begin() + row * width;
    const auto insertions = more.insertions.begin() + row * width;
    alignment.types.insert(alignment.types.end(), types, types + width);
    alignment.insertions.insert(alignment.insertions.end(), insertions, insertions + width);
  }
  alignment.rows_read += more.rows_read;
}

}  // namespace stemloop::seq
