// What the user asks of rna-fold-predict.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/compute.hpp"

namespace stemloop::pipeline {

constexpr uint64_t kDefaultSeed = 101;

struct PredictOptions {
  std::vector<std::string> inputs;
  std::string output;
  std::string model, language_model;  // Empty: the default, and the one that the model names.
  std::vector<std::string> features, components;
  std::string msa = "auto";  // auto, force, optional or off
  std::string preset;        // Empty, "paper" or "fast".
  std::string format = "cif";
  std::optional<int> cycles, steps, samples, batch_tokens;
  std::optional<uint64_t> seed;
  std::optional<double> max_memory;  // GB
  ComputeOptions compute;
  std::string version;  // Of Stemloop, for the models' headers.

  [[nodiscard]] bool follows_paper() const { return preset == "paper"; }
};

}  // namespace stemloop::pipeline
