// Low-rank adapters (Hu et al. 2021): a frozen matrix W is used as W + up x down.
#pragma once

#include "nn/parameters.hpp"

namespace stemloop::nn {

// Adds trainable factors for the named matrix, unless they would be as large as it is. `up` starts
// at zero. Returns whether they were added.
bool add_low_rank(NamedTensors& parameters, const std::string& name, int64_t rank,
                  const Random& random);

// The parameters with all factors multiplied into their matrices, as networks and files take them.
NamedTensors merge_low_rank(const NamedTensors& parameters);

}  // namespace stemloop::nn
