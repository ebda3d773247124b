#pragma once

#include <string>
#include <vector>

#include "io/table.hpp"

namespace stemloop::train {

using Cells = std::vector<std::string>;

// Of log.tsv or validation.tsv.
inline Cells column_of(const std::string& path, const std::string& name) {
  Cells cells;
  for (const auto& row : io::read_table(path, {"seconds"}, {name})) cells.push_back(row.cells[1]);
  return cells;
}

}  // namespace stemloop::train
