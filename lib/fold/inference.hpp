#pragma once

#include "fold/network.hpp"
#include "mol/prediction.hpp"

namespace stemloop::fold {

// One target, from its features on the network's device to scored samples.
mol::Prediction infer(const Network& network, const mol::Complex& complex, const Features& features,
                      const weights::Sampling& sampling, const Draws& draws);

}  // namespace stemloop::fold
