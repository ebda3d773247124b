// A3M and aligned FASTA look alike. In A3M, lower case marks insertions, so rows differ in length.
// In aligned FASTA all rows have one length and case means nothing (MAFFT writes only lower case).
// Most rows read the same either way; the first that does not settles it for the alignment.
#include <algorithm>
#include <numeric>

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

// Finds the query's columns in each row.
class Columns {
 public:
  Columns(const Lines& lines, const std::string& query_text)
      : lines_(&lines), query_mask_(column_mask(query_text)) {
    std::string match_text = query_text;
    std::erase(match_text, '.');
    match_mask_ = column_mask(match_text);
    has_gap_matches_ = match_mask_.find(kOutside) != std::string::npos;
  }

  // The mask of a row, valid until the next call. Throws if the row does not fit the query.
  std::string_view mask(const Record& record) {
    const std::string& text = record.text;
    row_mask_ = text;
    for (char& symbol : row_mask_) symbol = is_match(symbol) ? kInColumn : kOutside;
    const size_t matches = std::accumulate(row_mask_.begin(), row_mask_.end(), uint32_t{0});
    const bool fits_a3m = matches == match_mask_.size() && style_ != Style::kAligned;
    const bool fits_aligned = text.size() == query_mask_.size() && style_ != Style::kA3m;
    if (!fits_a3m && !fits_aligned) refuse(record, matches);
    if (fits_a3m != fits_aligned && style_ == Style::kUndecided) {
      style_ = fits_a3m ? Style::kA3m : Style::kAligned;
      deciding_line_ = record.line;
    }
    if (fits_aligned) return query_mask_;
    if (has_gap_matches_) {
      auto match = match_mask_.begin();
      for (char& kind : row_mask_) kind = kind == kInColumn ? *match++ : kOutside;
    }
    return row_mask_;
  }

 private:
  enum class Style : uint8_t { kUndecided, kA3m, kAligned };

  static bool is_match(char symbol) { return !is_lower(symbol) && symbol != '.'; }

  [[noreturn]] void refuse(const Record& record, size_t matches) const {
    const std::string row = cat("row ", record.name, " (line ", record.line, ") has ");
    if (style_ == Style::kAligned) {
      throw InputError(lines_->name(), row, record.text.size(), " symbols, but the first row has ",
                       query_mask_.size(), "; if this is A3M, the row at line ", deciding_line_,
                       " lacks match columns");
    }
    throw InputError(lines_->name(), row, matches,
                     " match columns (upper case and '-'), but the first row has ",
                     match_mask_.size(), "; the file is cut short or not aligned");
  }

  const Lines* lines_;
  std::string query_mask_;
  std::string match_mask_;        // Over the symbols that every A3M row has.
  bool has_gap_matches_ = false;  // The query has '-' for some of those.
  std::string row_mask_;
  Style style_ = Style::kUndecided;
  int64_t deciding_line_ = 0;
};

}  // namespace

CompactAlignment parse_a3m(Lines& lines, const AlignmentOptions& options) {
  Records records(lines);
  Record record;
  if (!records.next(record)) throw InputError(lines.name(), "the alignment has no rows");
  check_symbols(record.text, lines, record.line, record.name);
  DistinctRows rows(record.text, lines, options);
  Columns columns(lines, record.text);

  Row row;
  project(record.text, column_mask(record.text), options, row);
  rows.add(row);
  int64_t rows_read = 1;
  // Rows past the depth limit are still checked: a damaged file must not pass for a good one.
  for (; records.next(record); ++rows_read) {
    check_symbols(record.text, lines, record.line, record.name);
    const std::string_view mask = columns.mask(record);
    if (rows.full()) continue;
    project(record.text, mask, options, row);
    rows.add(row);
  }
  return rows.finish(rows_read);
}

}  // namespace stemloop::seq
