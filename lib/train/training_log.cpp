#include "train/training_log.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <utility>

#include "core/log.hpp"
#include "io/input.hpp"
#include "io/output.hpp"
#include "io/table.hpp"

namespace stemloop::train {
namespace {

constexpr size_t kPositionColumns = 2;

std::vector<std::string> cells_of(std::string_view line) {
  std::istringstream text{std::string(line)};
  std::vector<std::string> cells;
  for (std::string cell; std::getline(text, cell, '\t');) cells.push_back(cell);
  return cells;
}

}  // namespace

TrainingLog::TrainingLog(std::string path, int64_t step) : path_(std::move(path)) {
  if (step == 0 || !std::filesystem::exists(path_)) return;
  io::Input input(path_);
  std::string_view line;
  if (input.read_line(line) && line.starts_with("step\tseconds")) columns_ = cells_of(line);
  while (input.read_line(line)) {
    std::vector<std::string> row = cells_of(line);
    if (!row.empty() && std::strtoll(row[0].c_str(), nullptr, 10) <= step) {
      rows_.push_back(std::move(row));
    }
  }
}

void TrainingLog::add(const std::string& name, double value) {
  if (std::ranges::find(columns_, name) == columns_.end()) columns_.push_back(name);
  Mean& mean = pending_[name];
  mean.sum += value;
  ++mean.count;
}

void TrainingLog::flush(const Position& position, double progress) {
  if (pending_.empty()) return;
  std::vector<std::string> row{std::to_string(position.step), io::fixed(position.seconds, 1)};
  std::string note =
      cat("step ", row[0], " (", io::fixed(100 * progress, 0), "%, ", row[1], " s):");
  for (size_t i = kPositionColumns; i < columns_.size(); ++i) {
    const Mean& mean = pending_[columns_[i]];
    row.push_back(mean.count > 0 ? cat(mean.sum / mean.count) : "");
    if (mean.count > 0) note += cat(" ", columns_[i], "=", row.back());
  }
  pending_.clear();
  rows_.push_back(std::move(row));

  // The whole file again, because a term that first appears now adds a column.
  std::string text = io::tsv_row(columns_);
  for (std::vector<std::string>& cells : rows_) {
    cells.resize(columns_.size());
    text += io::tsv_row(cells);
  }
  io::write_file(path_, text);
  log::note(note);
}

}  // namespace stemloop::train
