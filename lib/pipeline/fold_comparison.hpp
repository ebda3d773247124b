// Whether training helped.
#pragma once

#include <string>
#include <vector>

#include "pipeline/fold_validation.hpp"

namespace stemloop::pipeline {

struct ComparedTarget {
  std::string name;
  int cluster = 0;
  TargetScores before, after;
};

// One row per measure, with a verdict. Members of a cluster are not independent evidence, so means
// and intervals are over clusters.
std::string comparison_table(const std::vector<ComparedTarget>& targets);

std::string comparison_by_target(const std::vector<ComparedTarget>& targets);

}  // namespace stemloop::pipeline
