// The loops over a row's symbols have no branch or table, so that the compiler vectorises them.
#include "seq/alignment_rows.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

// Reserving costs only addresses, while growing would copy the rows and touch twice the pages.
constexpr int64_t kMostReservedCells = 64 << 20;

constexpr uint8_t is_valid(char symbol) {
  const auto is = [&](char gap) { return static_cast<uint8_t>(symbol == gap); };
  return static_cast<uint8_t>(is_letter(symbol)) | is('-') | is('.') | is('_') | is('~');
}

}  // namespace

std::string column_mask(std::string_view query_text) {
  std::string mask(query_text);
  for (char& symbol : mask) symbol = is_letter(symbol) ? kInColumn : kOutside;
  return mask;
}

void check_symbols(std::string_view text, const Lines& lines, int64_t line, std::string_view name) {
  uint8_t all_valid = 1;
  for (const char symbol : text) all_valid &= is_valid(symbol);
  if (all_valid != 0) return;
  const auto* bad = std::ranges::find_if_not(text, is_valid);
  throw InputError(lines.name(), "row ", name, " (line ", line, "): position ",
                   bad - text.begin() + 1, " is ", quoted_symbol(*bad),
                   "; a row may hold only letters and gaps");
}

void project(std::string_view text, std::string_view mask, const AlignmentOptions& options,
             Row& row) {
  row.letters.clear();
  row.insertions.clear();
  const auto take_until = [&](char kind) {
    const std::string_view run = text.substr(0, mask.find(kind));
    text.remove_prefix(run.size());
    mask.remove_prefix(run.size());
    return run;
  };
  while (!text.empty()) {
    row.letters += take_until(kOutside);
    const auto inserted = std::ranges::count_if(take_until(kInColumn), is_letter);
    if (inserted == 0) continue;
    row.insertions.push_back(
        {static_cast<uint32_t>(row.letters.size()), add_insertions(0, static_cast<int>(inserted))});
  }
  const char thymine =
      options.molecule == Molecule::kRna && !options.thymine_is_unknown ? 'U' : 'T';
  for (char& symbol : row.letters) {
    const char upper = is_letter(symbol) ? to_upper(symbol) : '-';
    symbol = upper == 'T' ? thymine : upper;
  }
}

DistinctRows::DistinctRows(std::string_view query_text, const Lines& lines,
                           const AlignmentOptions& options)
    : max_depth_(options.max_depth) {
  std::string letters(query_text);
  std::erase_if(letters, [](char symbol) { return !is_letter(symbol); });
  alignment_.molecule = options.molecule;
  alignment_.query = normalise_sequence(options.molecule, letters, lines.name() + ": first row");
  const int64_t rows = std::min(max_depth_, kMostReservedCells / alignment_.width());
  alignment_.types.reserve(rows * alignment_.width());
}

void DistinctRows::add(const Row& row) {
  std::vector<uint8_t>& cells = alignment_.types;
  const size_t width = row.letters.size();
  const uint64_t hash = hash64(row.letters);
  const auto [first, last] = starts_.equal_range(hash);
  const auto is_same = [&](const auto& known) {
    return std::memcmp(&cells[known.second], row.letters.data(), width) == 0;
  };
  if (full() || std::any_of(first, last, is_same)) return;

  const int64_t start = std::ssize(cells);
  starts_.emplace(hash, start);
  cells.insert(cells.end(), row.letters.begin(), row.letters.end());
  for (const auto& [column, count] : row.insertions) {
    if (column == width) break;
    alignment_.insertion_cells.push_back(start + column);
    alignment_.insertion_counts.push_back(count);
  }
}

CompactAlignment DistinctRows::finish(int64_t rows_read) {
  std::array<uint8_t, 256> types{};
  for (size_t letter = 0; letter < types.size(); ++letter) {
    types[letter] = residue_type(alignment_.molecule, static_cast<char>(letter));
  }
#pragma GCC unroll 8
  for (uint8_t& cell : alignment_.types) cell = types[cell];
  alignment_.rows_read = rows_read;
  return std::move(alignment_);
}

}  // namespace stemloop::seq
