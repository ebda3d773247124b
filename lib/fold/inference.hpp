#pragma once

#include <vector>

#include "core/error.hpp"
#include "fold/network.hpp"
#include "mol/prediction.hpp"

namespace stemloop::fold {

struct NotFinite : Error {
  NotFinite()
      : Error("the network's output is not finite; check the model file, or try --precision fp32") {
  }
};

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
