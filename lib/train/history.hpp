// What a run shows of itself: log.tsv, validation.tsv and loss.svg. The checkpoint holds all that
// they are made from, so after a resume they are those of an unbroken run.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "report/plot.hpp"
#include "train/checkpoint.hpp"
#include "train/trainer.hpp"

namespace stemloop::train {

// Each row has the mean of the values added since the row before. A name may first appear at any
// time, and a row without it has an empty cell.
class MeansTable {
 public:
  void add(const std::string& name, double value);
  void set(const std::string& name, double value);  // The row has this, whatever came before.
  [[nodiscard]] bool row_is_open() const;
  // Gives "name=value" for all but the step and the seconds.
  std::string end_row(int64_t step, double seconds);

  [[nodiscard]] bool empty() const { return rows_.empty(); }
  [[nodiscard]] std::string tsv() const;
  [[nodiscard]] std::vector<report::Curve> curves(const std::string& title_prefix) const;

  void store(const std::string& name, nn::NamedTensors& state, io::Metadata& notes) const;
  void restore(const std::string& name, const Checkpoint& checkpoint);

 private:
  size_t column(const std::string& name);

  std::vector<std::string> columns_{"step", "seconds"};
  std::vector<double> sums_{0, 0}, counts_{0, 0};  // Of the open row.
  std::vector<std::vector<double>> rows_;          // NaN in an empty cell.
};

struct History {
  MeansTable log, validation;

  void write(const std::filesystem::path& folder) const;
};

}  // namespace stemloop::train
