#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "io/safetensors.hpp"
#include "ops/runtime.hpp"
#include "weights/layout.hpp"

namespace stemloop::nn {

using NamedTensors = std::map<std::string, Tensor>;

// Views of a file's tensors, in their stored dtypes. They keep the mapping alive.
NamedTensors map_tensors(const io::Safetensors& file);

// The other way. The tensors must be contiguous, on the CPU, and outlive the views.
io::TensorViews view_tensors(const NamedTensors& tensors);

// Fresh fp32 values for training from scratch.
NamedTensors initial_tensors(const weights::Layout& layout, const Random& random);

// fp32 copies on the device. All but the layout's frozen tensors require gradients.
NamedTensors trainable_tensors(const NamedTensors& values, const weights::Layout& layout,
                               at::Device device);

// Copies on the CPU for a model file. With `half`, all but the layout's frozen tensors are fp16.
NamedTensors storable_tensors(const NamedTensors& values, const weights::Layout& layout, bool half);

// The tensors under one name prefix. Layers cast, stack and pack theirs when constructed, so a
// network is a snapshot: inference builds it once, and training builds it again for each step.
class Scope {
 public:
  Scope(const NamedTensors& tensors, ops::Runtime runtime);

  Scope operator/(const std::string& name) const;
  [[nodiscard]] bool exists() const;                  // Whether any tensor lies under this prefix.
  [[nodiscard]] std::vector<Scope> numbered() const;  // The children "0", "1", ...

  // On the runtime's device. optional() gives an undefined tensor if there is none.
  [[nodiscard]] Tensor tensor(const std::string& name, at::ScalarType dtype = at::kFloat) const;
  [[nodiscard]] Tensor optional(const std::string& name, at::ScalarType dtype = at::kFloat) const;

  [[nodiscard]] const ops::Runtime& runtime() const { return runtime_; }
  [[nodiscard]] Scope in_fp32() const;  // For layers that must keep full precision.

 private:
  const NamedTensors* tensors_;
  ops::Runtime runtime_;
  std::string prefix_;
};

// One Block for each numbered child of the scope.
template <typename Block>
std::vector<Block> blocks(const Scope& scope) {
  std::vector<Block> result;
  for (const Scope& child : scope.numbered()) result.emplace_back(child);
  return result;
}

}  // namespace stemloop::nn
