// OUT/status.tsv: one row for each target of a run.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace stemloop::pipeline {

constexpr const char* kStatusFile = "status.tsv";

// What a finished target really used, and the scores of its best model.
struct Outcome {
  std::string language_model;
  int64_t alignment_depth = 0;  // The deepest; 0 if no chain had an alignment.
  std::string chain_depths;     // "A=120 B=7"
  std::string seeds;
  int64_t tokens = 0, models = 0, backbone_breaks = 0;
  double plddt = 0, ptm = 0, ranking_score = 0;
};

// With neither an outcome nor a failure, the target is pending.
struct Status {
  std::string target, name, model;
  std::optional<Outcome> outcome{};
  std::string failure{};
};

std::string status_table(const std::vector<Status>& rows);

}  // namespace stemloop::pipeline
