#include "seq/alignment_reader.hpp"

#include <optional>
#include <utility>

#include "core/error.hpp"
#include "seq/alignment_rows.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

std::optional<CompactAlignment> next_alignment(Lines& lines, const AlignmentOptions& options) {
  for (std::string_view line; lines.next(line);) {
    if (line.starts_with("# STOCKHOLM")) return parse_stockholm(lines, options);
    if (line.front() == '>') {
      lines.put_back(line);
      return parse_a3m(lines, options);
    }
    if (line.front() == '\0') {  // MMseqs2 ends each alignment with one.
      lines.put_back(line.substr(1));
    } else if (line.front() != '#' && line.front() != ';') {
      throw InputError(lines.name(), "line ", lines.number(), " starts with ",
                       quoted_symbol(line.front()),
                       R"(; expected ">name" as in A3M or aligned FASTA, or "# STOCKHOLM 1.0")");
    }
  }
  return std::nullopt;
}

}  // namespace

WrongQuery::WrongQuery(const std::string& file, const std::string& found,
                       const std::string& expected)
    : InputError(file, "the alignment is for another sequence: in its first row, ",
                 first_difference(found, expected), "; the first row must be the query") {}

bool is_named_like_alignment(std::string_view path) {
  if (path.ends_with(".gz")) path.remove_suffix(3);
  return path.ends_with(".a3m") || path.ends_with(".afa") || path.ends_with(".sto");
}

CompactAlignment read_compact_alignment(const AlignmentSource& source,
                                        const AlignmentOptions& options) {
  Lines lines = source.text.empty() ? Lines(source.path) : Lines(source.path, source.text);
  std::optional<CompactAlignment> chosen;
  std::string other_query;
  while (std::optional<CompactAlignment> alignment = next_alignment(lines, options)) {
    if (!options.query.empty() && alignment->query != options.query) {
      if (other_query.empty()) other_query = alignment->query;
    } else if (chosen) {
      throw InputError(lines.name(), "a second alignment ends at line ", lines.number(),
                       options.query.empty()
                           ? "; split the file, or say which query is wanted with --query"
                           : ", for the same query; keep one of them");
    } else {
      chosen = std::move(alignment);
    }
  }
  if (chosen) return std::move(*chosen);
  if (other_query.empty()) throw InputError(lines.name(), "the alignment has no rows");
  throw WrongQuery(lines.name(), other_query, options.query);
}

Alignment expand(CompactAlignment compact) {
  std::vector<uint16_t> insertions(compact.types.size());
  for (size_t i = 0; i < compact.insertion_cells.size(); ++i) {
    insertions[compact.insertion_cells[i]] = compact.insertion_counts[i];
  }
  return {compact.molecule, std::move(compact.query), std::move(compact.types),
          std::move(insertions), compact.rows_read};
}

Alignment read_alignment(const AlignmentSource& source, const AlignmentOptions& options) {
  return expand(read_compact_alignment(source, options));
}

}  // namespace stemloop::seq
