// Tensor names and shapes are written down once, in the layouts. Importing checks against them,
// training from scratch starts from them, and the networks look tensors up by name.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/safetensors.hpp"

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

// How a set of tensors departs from a layout. Each entry names one tensor.
struct Differences {
  std::vector<std::string> missing, unexpected, misshapen, mistyped;

  [[nodiscard]] size_t count() const;
  [[nodiscard]] std::string text() const;  // The first few of each kind, on one line.
};

// Tensors may be F32, F16 or BF16.
Differences compare(const Layout& layout, const io::TensorViews& tensors);

int64_t count_values(const Layout& layout);

}  // namespace stemloop::weights
