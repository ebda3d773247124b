#include "train/history.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/output.hpp"
#include "io/table.hpp"

namespace stemloop::train {
namespace {

constexpr size_t kStep = 0, kSeconds = 1, kFirstValue = 2;

}  // namespace

size_t MeansTable::column(const std::string& name) {
  const size_t index = std::ranges::find(columns_, name) - columns_.begin();
  if (index == columns_.size()) {
    columns_.push_back(name);
    sums_.push_back(0);
    counts_.push_back(0);
    for (std::vector<double>& row : rows_) row.push_back(NAN);
  }
  return index;
}

void MeansTable::add(const std::string& name, double value) {
  const size_t index = column(name);
  sums_[index] += value;
  ++counts_[index];
}

void MeansTable::set(const std::string& name, double value) {
  const size_t index = column(name);
  sums_[index] = value;
  counts_[index] = 1;
}

bool MeansTable::row_is_open() const { return std::ranges::max(counts_) > 0; }

std::string MeansTable::end_row(int64_t step, double seconds) {
  std::vector<double> row{static_cast<double>(step), seconds};
  std::vector<std::string> words;
  for (size_t i = kFirstValue; i < columns_.size(); ++i) {
    row.push_back(counts_[i] > 0 ? sums_[i] / counts_[i] : NAN);
    if (counts_[i] > 0) words.push_back(cat(columns_[i], "=", row.back()));
    sums_[i] = counts_[i] = 0;
  }
  rows_.push_back(std::move(row));
  return join(words, " ");
}

std::string MeansTable::tsv() const {
  std::string text = io::tsv_row(columns_);
  for (const std::vector<double>& row : rows_) {
    std::vector<std::string> cells{io::fixed(row[kStep], 0), io::fixed(row[kSeconds], 1)};
    for (size_t i = kFirstValue; i < row.size(); ++i) {
      cells.push_back(std::isnan(row[i]) ? "" : cat(row[i]));
    }
    text += io::tsv_row(cells);
  }
  return text;
}

std::vector<report::Curve> MeansTable::curves(const std::string& title_prefix) const {
  std::vector<report::Curve> curves;
  for (size_t i = kFirstValue; i < columns_.size(); ++i) {
    report::Curve& curve = curves.emplace_back(title_prefix + columns_[i]);
    for (const std::vector<double>& row : rows_) curve.points.push_back({row[kStep], row[i]});
  }
  return curves;
}

// The open row's sums and counts, then the rows.
void MeansTable::store(const std::string& name, nn::NamedTensors& state,
                       io::Metadata& notes) const {
  std::vector<double> cells = sums_;
  cells.insert(cells.end(), counts_.begin(), counts_.end());
  for (const std::vector<double>& row : rows_) cells.insert(cells.end(), row.begin(), row.end());
  state[name] = at::tensor(cells, at::kDouble).view({-1, std::ssize(columns_)});
  notes[name] = join(columns_, "\n");
}

void MeansTable::restore(const std::string& name, const Checkpoint& checkpoint) {
  std::istringstream names(checkpoint.note(name));
  for (std::string line; std::getline(names, line);) column(line);
  const Tensor table = checkpoint.table(name, std::ssize(columns_));
  const auto row = [&](int64_t index) {
    const auto* first = table[index].const_data_ptr<double>();
    return std::vector<double>(first, first + columns_.size());
  };
  sums_ = row(0);
  counts_ = row(1);
  for (int64_t i = 2; i < table.size(0); ++i) rows_.push_back(row(i));
}

void History::write(const std::filesystem::path& folder) const {
  io::write_file(folder / "log.tsv", log.tsv());
  if (!validation.empty()) io::write_file(folder / "validation.tsv", validation.tsv());
  std::vector<report::Curve> curves = validation.curves("validation ");
  std::ranges::move(log.curves(""), std::back_inserter(curves));
  io::write_file(folder / "loss.svg", report::plot_curves(curves, "step"));
}

}  // namespace stemloop::train
