// TM-score (Zhang and Skolnick 2004) with the length scale for RNA (Gong, Zhang and Zhang 2019).
#pragma once

#include <span>

#include "score/superposition.hpp"

namespace stemloop::score {

constexpr int kFewestPairs = 3;

// The distance, in angstroms, at which a pair scores one half.
double rna_d0(int native_length);

struct TmFit {
  double score = 0;
  RigidMotion motion;  // Takes the model onto the native.
};

// The best superposition that the published search finds, for at least kFewestPairs paired points.
// A stride above 1 starts from fewer fragments, for a quick lower bound.
TmFit search_tm_score(std::span<const Point> model, std::span<const Point> native,
                      int native_length, int stride = 1);

}  // namespace stemloop::score
