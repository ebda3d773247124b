#pragma once

#include <cstdint>
#include <vector>

#include "mol/backbone.hpp"
#include "mol/prediction.hpp"

namespace stemloop::pipeline {

struct Ranked {
  size_t prediction = 0, sample = 0;
  float score = 0;
  std::vector<mol::BackboneBreak> breaks;
};

// All samples of all seeds, best first: by ranking score, and in the order drawn if equal.
// With `demote_broken`, those with a broken backbone come after all that are whole.
std::vector<Ranked> rank_samples(const mol::Complex& complex,
                                 const std::vector<mol::Prediction>& predictions,
                                 bool demote_broken);

}  // namespace stemloop::pipeline
