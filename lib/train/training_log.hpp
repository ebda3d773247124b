#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "train/checkpoint.hpp"

namespace stemloop::train {

// log.tsv: each row has the mean of every value added since the row before. A value that was not
// added has an empty cell.
class TrainingLog {
 public:
  // Keeps an existing file's rows up to `step`: a resumed run repeats the later ones.
  TrainingLog(std::string path, int64_t step);

  void add(const std::string& name, double value);
  // Writes a row and a note, unless nothing was added. Progress is from 0 to 1.
  void flush(const Position& position, double progress);

 private:
  struct Mean {
    double sum = 0;
    int count = 0;
  };

  std::string path_;
  std::vector<std::string> columns_{"step", "seconds"};
  std::vector<std::vector<std::string>> rows_;
  std::map<std::string, Mean> pending_;
};

}  // namespace stemloop::train
