#pragma once

#include <string>
#include <vector>

#include "seq/job.hpp"

namespace stemloop::pipeline {

struct Target {
  std::string name;  // Of its folder: safe, and unique within the run.
  seq::Job job;
  std::string fault;  // Why its input is unusable, if it is.

  // How messages name one of its molecules: "targets.fa: hairpin, chain A".
  [[nodiscard]] std::string place_of(const seq::Entity& entity) const;
};

// Among several inputs, one that cannot be read becomes a target with a fault. Alone, it throws.
std::vector<Target> read_targets(const std::vector<std::string>& inputs);

}  // namespace stemloop::pipeline
