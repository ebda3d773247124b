#pragma once

#include <functional>
#include <vector>

#include "fold/draws.hpp"

namespace stemloop::fold {

// Noisy coordinates [batch, samples, atoms, 3] and their level [batch, 1] to clean coordinates.
using Denoiser = std::function<Tensor(const Tensor& x_noisy, const Tensor& sigma)>;

// AF3 equation 7, in angstroms: steps + 1 levels, the last of them zero.
Tensor noise_schedule(int steps);

// AF3 Algorithm 18. `present` is [batch, atoms] and marks the atoms that are not padding. The
// batch is divided evenly among the `draws`.
Tensor sample(const Denoiser& denoise, const Tensor& present, const weights::Sampling& sampling,
              const std::vector<const Draws*>& draws);

}  // namespace stemloop::fold
