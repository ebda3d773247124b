// Tensor names and shapes are written down once, in the layouts. Importing checks against them,
// training from scratch starts from them, and the networks look tensors up by name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stemloop::weights {

// How training from scratch starts a tensor.
enum class Start {
  kFanIn,       // Normal with variance 1 / shape[1].
  kZeros,       // Biases, gates, and the last layer of a residual branch or head.
  kOnes,        // Norm scales.
  kClosedGate,  // -2: the bias of an adaptive output gate.
  kUnitNormal,  // Embedding tables.
  kFourier,     // Unit normal, frozen.
  kLowerBins,   // 3.25 + 1.25 i, frozen.
  kUpperBins,   // The next lower edge, then 1e6; frozen.
};

struct TensorSpec {
  std::string name;
  std::vector<int64_t> shape;
  Start start = Start::kFanIn;
};

using Layout = std::vector<TensorSpec>;

}  // namespace stemloop::weights
