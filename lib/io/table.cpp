#include "io/table.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iomanip>
#include <string_view>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/input.hpp"

namespace stemloop::io {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kSeparators = "\t,;";
constexpr int64_t kLastHeaderLine = 100;

// RFC 4180 cells, trimmed; nothing if a quote is still open at the end.
std::optional<Cells> split(std::string_view record, char separator) {
  Cells cells(1);
  bool quoted = false;
  for (size_t i = 0; i < record.size(); ++i) {
    const char c = record[i];
    if (c == '"' && quoted && record.substr(i + 1).starts_with('"')) {
      cells.back() += record[i++];
    } else if (c == '"' && (quoted || trim(cells.back()).empty())) {
      quoted = !quoted;
    } else if (c == separator && !quoted) {
      cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  if (quoted) return std::nullopt;
  for (std::string& cell : cells) cell = std::string(trim(cell));
  return cells;
}

Cells column_names(Cells cells) {
  if (!cells.empty() && cells[0].starts_with('#')) cells[0].erase(0, 1);
  for (std::string& cell : cells) cell = lower_case(trim(cell));
  return cells;
}

struct Header {
  char separator = '\t';
  Cells names;

  [[nodiscard]] size_t position(const std::string& column) const {
    return std::ranges::find(names, lower_case(column)) - names.begin();
  }
  [[nodiscard]] bool has(const std::string& column) const {
    return position(column) < names.size();
  }
};

// The first line that names every required column; lines above it are titles.
Header find_header(Input& input, const Cells& required) {
  Header nearest;
  std::pair<int64_t, size_t> nearest_score{-1, 0};
  for (std::string_view line; input.line_number() < kLastHeaderLine && input.read_line(line);) {
    if (trim(line).empty()) continue;
    for (const char separator : kSeparators) {
      const Header header{separator, column_names(split(line, separator).value_or(Cells{}))};
      const std::pair<int64_t, size_t> score{
          std::ranges::count_if(required, [&](const auto& name) { return header.has(name); }),
          header.names.size()};
      if (score > nearest_score) {
        nearest = header;
        nearest_score = score;
      }
    }
    if (nearest_score.first == std::ssize(required)) return nearest;
  }
  if (nearest_score.first < 0) {
    throw InputError(input.name(), "is empty; expected a table with the columns ", join(required));
  }
  const std::string& missing =
      *std::ranges::find_if(required, [&](const auto& name) { return !nearest.has(name); });
  throw InputError(input.name(), "no column '", missing, "'; expected a header line that names ",
                   join(required), ", separated by tabs, commas or semicolons");
}

// A quoted cell may hold line breaks.
Cells read_record(Input& input, std::string_view line, char separator) {
  constexpr int kMostLines = 100;
  const int64_t first_line = input.line_number();
  std::string record(line);
  for (int lines = 0; lines < kMostLines; ++lines) {
    if (std::optional<Cells> cells = split(record, separator)) return std::move(*cells);
    if (!input.read_line(line)) break;
    record.append("\n").append(line);
  }
  throw InputError(input.name(), "line ", first_line, ": a quote is never closed");
}

bool is_number(std::string_view text) {
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end();
}

std::string tsv_cell(std::string cell) {
  std::ranges::replace_if(cell, [](unsigned char c) { return c < ' '; }, ' ');
  const std::string_view text = trim(cell);
  if (text.size() > 1 && text.find_first_of("=+-@") == 0 && !is_number(text)) return "'" + cell;
  return text.starts_with('"') ? cat(std::quoted(cell, '"', '"')) : cell;
}

}  // namespace

std::vector<TableRow> read_table(const std::string& path, const Cells& required,
                                 const Cells& optional) {
  Input input(path);
  const Header header = find_header(input, required);
  Cells wanted = required;
  wanted.insert(wanted.end(), optional.begin(), optional.end());
  std::vector<size_t> positions;
  for (const std::string& name : wanted) {
    if (std::ranges::count(header.names, lower_case(name)) > 1) {
      throw InputError(input.name(), "line ", input.line_number(), ": two columns are named '",
                       name, "'; rename one");
    }
    positions.push_back(header.position(name));
  }

  std::vector<TableRow> rows;
  for (std::string_view line; input.read_line(line);) {
    TableRow row{.line = input.line_number()};
    Cells cells = read_record(input, line, header.separator);
    if (column_names(cells) == header.names) continue;  // Tables joined by cat.
    const size_t written = cells.size();
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (cells.empty()) continue;
    if (cells.size() > header.names.size()) {
      throw InputError(input.name(), "line ", row.line, ": ", cells.size(), " cells under ",
                       header.names.size(), " columns; quote any cell that holds the separator");
    }
    cells.resize(header.names.size() + 1);  // The last stands for every absent column.
    for (size_t i = 0; i < wanted.size(); ++i) {
      if (i < required.size() && positions[i] >= written) {
        throw InputError(input.name(), "line ", row.line, ": no cell for the column '", wanted[i],
                         "'; use the header's separator on every line");
      }
      row.cells.push_back(cells[positions[i]]);
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string tsv_row(const Cells& cells) {
  Cells safe(cells.size());
  std::ranges::transform(cells, safe.begin(), tsv_cell);
  return join(safe, "\t") + '\n';
}

std::string fixed(double value, int decimals) {
  std::array<char, 512> digits;  // A double has up to 309 before the point.
  std::string text(
      digits.data(),
      std::to_chars(digits.begin(), digits.end(), value, std::chars_format::fixed, decimals).ptr);
  const bool signed_nothing =
      std::isnan(value) || text.find_first_not_of("-0.") == std::string::npos;
  if (signed_nothing && text.starts_with('-')) text.erase(0, 1);
  return text;
}

}  // namespace stemloop::io
