#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stemloop::io {

struct TableRow {
  int64_t line = 0;
  std::vector<std::string> cells;  // The required columns, then the optional ones, as asked for.
};

// Reads columns by name, in any order and case, from a tab-, comma- or semicolon-separated file.
// An optional column that is absent gives empty cells.
std::vector<TableRow> read_table(const std::string& path, const std::vector<std::string>& required,
                                 const std::vector<std::string>& optional = {});

// One TSV line with its newline. No cell can break the row or become a spreadsheet formula.
std::string tsv_row(const std::vector<std::string>& cells);

std::string fixed(double value, int decimals);

}  // namespace stemloop::io
