// Masked-token pretraining of a language model from scratch.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/compute.hpp"

namespace stemloop::pipeline {

struct LmPretraining {
  std::string recipe;                  // A name in share/recipes/lm, or a path.
  std::vector<std::string> overrides;  // "key=value"
  std::string fasta, folder;
  int64_t max_steps = 0;  // 0: the recipe's end
  uint64_t seed = 101;
  ComputeOptions compute;
};

void pretrain_language_model(const LmPretraining& job);

}  // namespace stemloop::pipeline
