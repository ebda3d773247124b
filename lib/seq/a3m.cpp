// A3M and aligned FASTA look alike. In A3M, lower case marks insertions, so rows differ in length.
// In aligned FASTA all rows have one length and case means nothing (MAFFT writes only lower case).
// Most rows read the same either way; the first that does not settles it for the alignment.
#include <algorithm>
#include <unordered_set>

#include "core/error.hpp"
#include "seq/alignment_rows.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

struct Record {
  std::string name, text;
  int64_t line = 0;
};

// HH-suite stores secondary structure as rows.
bool is_annotation(std::string_view name) {
  return name == "ss_pred" || name == "ss_conf" || name == "ss_dssp" || name == "sa_dssp";
}

// The part of the next line that belongs to this alignment, which a NUL ends.
bool next_line(Lines& lines, std::string_view& line) {
  while (lines.next(line)) {
    const size_t end = line.find('\0');
    if (end != std::string_view::npos) lines.put_back(line.substr(end));
    if (end == 0) return false;
    line = line.substr(0, end);
    if (line.front() != '#' && line.front() != ';') return true;
  }
  return false;
}

class Records {
 public:
  explicit Records(Lines& lines) : lines_(&lines) {
    std::string_view line;
    if (next_line(lines, line)) take_header(line);
  }

  bool next(Record& record) {
    while (header_line_ != 0) {
      record.name = name_;
      record.line = header_line_;
      read_text(record);
      if (!is_annotation(record.name)) return true;
    }
    return false;
  }

 private:
  void take_header(std::string_view line) {
    name_ = first_word(line.substr(1));
    header_line_ = lines_->number();
  }

  void read_text(Record& record) {
    constexpr size_t kMaxRowLength = 10 * kMaxSequenceLength;
    record.text.clear();
    header_line_ = 0;
    for (std::string_view line; header_line_ == 0 && next_line(*lines_, line);) {
      if (line.front() == '>') {
        take_header(line);
      } else if (record.text.append(line).size() > kMaxRowLength) {
        throw InputError(lines_->name(), "row ", record.name, " (line ", record.line,
                         ") is longer than the limit of ", kMaxRowLength);
      }
    }
    if (first_word(record.text).size() != record.text.size()) {
      std::erase_if(record.text, [](char symbol) { return symbol == ' ' || symbol == '\t'; });
    }
  }

  Lines* lines_;
  std::string name_;
  int64_t header_line_ = 0;  // 0 after the last record.
};

// Reads rows against one query.
class Columns {
 public:
  Columns(const Alphabet& alphabet, const Lines& lines, const std::string& query_text)
      : alphabet_(&alphabet), lines_(&lines), query_text_(query_text), match_text_(query_text) {
    std::erase(match_text_, '.');
  }

  void read(const Record& record, Row& row) {
    const std::string& text = record.text;
    const auto matches = static_cast<size_t>(
        std::ranges::count_if(text, [](char symbol) { return is_match(symbol); }));
    const bool fits_a3m = matches == match_text_.size() && style_ != Style::kAligned;
    const bool fits_aligned = text.size() == query_text_.size() && style_ != Style::kA3m;
    if (!fits_a3m && !fits_aligned) refuse(record, matches);
    if (fits_a3m != fits_aligned && style_ == Style::kUndecided) {
      style_ = fits_a3m ? Style::kA3m : Style::kAligned;
      deciding_line_ = record.line;
    }
    if (fits_aligned) {
      alphabet_->project(text, query_text_, row);
    } else {
      project_a3m(text, row);
    }
  }

 private:
  enum class Style : uint8_t { kUndecided, kA3m, kAligned };

  static bool is_match(char symbol) { return !is_lower(symbol) && symbol != '.'; }

  void project_a3m(std::string_view text, Row& row) const {
    row.letters.resize(match_text_.size());
    row.insertions.assign(match_text_.size() + 1, 0);
    size_t match = 0;
    size_t column = 0;
    for (const char symbol : text) {
      if (is_match(symbol) && is_letter(match_text_[match++])) {
        row.letters[column++] = alphabet_->spell(symbol);
      } else if (is_letter(symbol)) {
        row.insertions[column] = add_insertions(row.insertions[column], 1);
      }
    }
    row.letters.resize(column);
    row.insertions.resize(column + 1);
  }

  [[noreturn]] void refuse(const Record& record, size_t matches) const {
    const std::string row = cat("row ", record.name, " (line ", record.line, ") has ");
    if (style_ == Style::kAligned) {
      throw InputError(lines_->name(), row, record.text.size(), " symbols, but the first row has ",
                       query_text_.size(), "; if this is A3M, the row at line ", deciding_line_,
                       " lacks match columns");
    }
    throw InputError(lines_->name(), row, matches,
                     " match columns (upper case and '-'), but the first row has ",
                     match_text_.size(), "; the file is cut short or not aligned");
  }

  const Alphabet* alphabet_;
  const Lines* lines_;
  std::string query_text_;
  std::string match_text_;  // The query's symbols in the columns that every A3M row has.
  Style style_ = Style::kUndecided;
  int64_t deciding_line_ = 0;
};

}  // namespace

Alignment parse_a3m(Lines& lines, const AlignmentOptions& options) {
  const Alphabet alphabet(options);
  Records records(lines);
  Record record;
  if (!records.next(record)) throw InputError(lines.name(), "the alignment has no rows");
  alphabet.check(record.text, lines, record.line, record.name);
  Alignment alignment = alphabet.start(record.text, lines);
  Columns columns(alphabet, lines, record.text);

  Row row;
  alphabet.project(record.text, record.text, row);
  alphabet.append(row, alignment);
  std::unordered_set<std::string> seen{row.letters};
  // Rows past the depth limit are still read: a damaged file must not pass for a good one.
  for (alignment.rows_read = 1; records.next(record); ++alignment.rows_read) {
    alphabet.check(record.text, lines, record.line, record.name);
    columns.read(record, row);
    if (std::ssize(seen) < options.max_depth && seen.insert(row.letters).second) {
      alphabet.append(row, alignment);
    }
  }
  return alignment;
}

}  // namespace stemloop::seq
