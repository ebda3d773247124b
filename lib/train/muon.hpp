// Muon (Jordan et al. 2024), its update scaled to the size of Adam's (Liu et al. 2025).
#pragma once

#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::train {

// Whether a tensor is a matrix with enough rows and columns for orthogonalising to help.
bool suits_muon(const Tensor& parameter);

// One update in place, without weight decay. It overwrites the gradients.
void muon_step(const std::vector<Tensor>& matrices, const std::vector<Tensor>& gradients,
               const std::vector<Tensor>& momenta, double rate);

}  // namespace stemloop::train
