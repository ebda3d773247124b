#include "support/seeded_weights.hpp"

#include <cmath>
#include <span>
#include <sstream>

#include "core/parallel.hpp"
#include "io/table.hpp"

namespace stemloop::test {
namespace {

uint64_t fnv1a(const std::string& text) {
  uint64_t state = 0xCBF29CE484222325;
  for (const char letter : text) state = (state ^ static_cast<uint8_t>(letter)) * 0x100000001B3;
  return state;
}

// SplitMix64, started from the tensor's name; the top 24 bits make each value.
std::vector<float> seeded_values(const ManifestRow& row, uint64_t seed) {
  size_t count = 1;
  for (const int64_t size : row.shape) count *= static_cast<size_t>(size);
  std::vector<float> values(count);
  uint64_t state = fnv1a(row.name) + seed;
  for (float& value : values) {
    state += 0x9E3779B97F4A7C15;
    uint64_t bits = (state ^ (state >> 30U)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27U)) * 0x94D049BB133111EB;
    bits ^= bits >> 31U;
    const double unit = (static_cast<int32_t>(bits >> 40U) * 0x1p-23) - 1;
    value = static_cast<float>(row.offset + (row.scale * unit));
  }
  return values;
}

}  // namespace

Manifest read_manifest(const std::string& path) {
  Manifest manifest;
  for (const auto& [line, cells] : io::read_table(path, {"name", "shape", "offset", "scale"})) {
    ManifestRow row{cells[0], {}, std::stod(cells[2]), std::stod(cells[3])};
    std::istringstream sizes(cells[1]);
    for (std::string size; std::getline(sizes, size, 'x');) row.shape.push_back(std::stoll(size));
    manifest.push_back(row);
  }
  return manifest;
}

Manifest manifest_for(const weights::Layout& layout) {
  using enum weights::Start;
  Manifest manifest;
  for (const auto& [name, shape, start] : layout) {
    ManifestRow row{name, shape, 0, 0.1};
    if (shape.size() > 1) {
      row.scale = 1 / std::sqrt(static_cast<double>(shape[1]));
    } else if (start == kLowerBins || start == kUpperBins) {
      row.offset = start == kLowerBins ? 15 : 25;
      row.scale = 12;
    } else if (start == kOnes || name.ends_with(".weight")) {
      row.offset = 1;
    }
    manifest.push_back(row);
  }
  return manifest;
}

SeededWeights::SeededWeights(const Manifest& manifest, uint64_t seed) : values_(manifest.size()) {
  parallel_for(std::ssize(manifest), available_cpus(),
               [&](int64_t i) { values_[i] = seeded_values(manifest[i], seed); });
  for (size_t i = 0; i < manifest.size(); ++i) {
    tensors_[manifest[i].name] = {io::Dtype::kF32, manifest[i].shape,
                                  std::as_bytes(std::span(values_[i]))};
  }
}

}  // namespace stemloop::test
