#include "seq/alignment_rows.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {

Alphabet::Alphabet(const AlignmentOptions& options) : molecule_(options.molecule) {
  for (size_t code = 0; code < spelling_.size(); ++code) {
    char symbol = to_upper(static_cast<char>(code));
    if (symbol == '.' || symbol == '_' || symbol == '~') symbol = '-';
    if (symbol == 'T' && molecule_ == Molecule::kRna && !options.thymine_is_unknown) symbol = 'U';
    if (is_letter(symbol) || symbol == '-') spelling_[code] = symbol;
    types_[code] = residue_type(molecule_, symbol);
  }
}

void Alphabet::check(std::string_view text, const Lines& lines, int64_t line,
                     std::string_view name) const {
  const auto* bad = std::ranges::find_if(text, [&](char symbol) { return spell(symbol) == 0; });
  if (bad == text.end()) return;
  throw InputError(lines.name(), "row ", name, " (line ", line, "): position ",
                   bad - text.begin() + 1, " is ", quoted_symbol(*bad),
                   "; a row may hold only letters and gaps");
}

void Alphabet::project(std::string_view text, std::string_view query_text, Row& row) const {
  row.letters.resize(text.size());
  row.insertions.assign(text.size() + 1, 0);
  size_t column = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char letter = spell(text[i]);
    if (spell(query_text[i]) != '-') {
      row.letters[column++] = letter;
    } else if (letter != '-') {
      row.insertions[column] = add_insertions(row.insertions[column], 1);
    }
  }
  row.letters.resize(column);
  row.insertions.resize(column + 1);
}

Alignment Alphabet::start(std::string_view query_text, const Lines& lines) const {
  std::string letters(query_text);
  std::erase_if(letters, [](char symbol) { return !is_letter(symbol); });
  Alignment alignment;
  alignment.molecule = molecule_;
  alignment.query = normalise_sequence(molecule_, letters, lines.name() + ": first row");
  return alignment;
}

void Alphabet::append(const Row& row, Alignment& alignment) const {
  const size_t filled = alignment.types.size();
  alignment.types.resize(filled + row.letters.size());
  std::ranges::transform(row.letters, &alignment.types[filled],
                         [&](char letter) { return types_[static_cast<uint8_t>(letter)]; });
  alignment.insertions.insert(alignment.insertions.end(), row.insertions.begin(),
                              row.insertions.end() - 1);
}

}  // namespace stemloop::seq
