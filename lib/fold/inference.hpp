#pragma once

#include <vector>

#include "fold/network.hpp"
#include "mol/prediction.hpp"

namespace stemloop::fold {

struct InferenceTarget {
  const mol::Complex& complex;
  Features features;  // On the network's device.
  const Draws& draws;
};

// From features to scored samples. The targets go through the sampler together, padded to the
// longest, which changes only rounding. Above 0, `samples_at_once` bounds the denoiser's memory.
std::vector<mol::Prediction> infer(const Network& network,
                                   const std::vector<InferenceTarget>& targets,
                                   const weights::Sampling& sampling, int samples_at_once = 0);

}  // namespace stemloop::fold
