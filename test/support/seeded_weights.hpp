// Stand-ins for published checkpoints: the same names and shapes, with values that follow from a
// seed. They predict nothing, and serve parity tests and benchmarks.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/safetensors.hpp"
#include "weights/layout.hpp"

namespace stemloop::test {

// Values are uniform on offset - scale to offset + scale.
struct ManifestRow {
  std::string name;
  std::vector<int64_t> shape;
  double offset = 0, scale = 0;
};
using Manifest = std::vector<ManifestRow>;

// A table, plain or gzipped, with the columns name, shape (such as 384x128), offset and scale.
Manifest read_manifest(const std::string& path);

// For any architecture. No tensor is zero, since zeros hide errors.
Manifest manifest_for(const weights::Layout& layout);

class SeededWeights {
 public:
  explicit SeededWeights(const Manifest& manifest, uint64_t seed = 0);
  SeededWeights(const SeededWeights&) = delete;
  SeededWeights& operator=(const SeededWeights&) = delete;

  [[nodiscard]] const io::TensorViews& tensors() const { return tensors_; }  // All F32.

 private:
  std::vector<std::vector<float>> values_;
  io::TensorViews tensors_;
};

}  // namespace stemloop::test
