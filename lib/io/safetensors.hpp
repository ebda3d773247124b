// The container of every model, feature and checkpoint file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace stemloop::io {

enum class Dtype { kF64, kF32, kF16, kBf16, kI64, kI32, kI16, kI8, kU8, kBool };

size_t size_of(Dtype dtype);
std::string name_of(Dtype dtype);

// Contiguous, row-major bytes that something else owns.
struct TensorView {
  Dtype dtype = Dtype::kF32;
  std::vector<int64_t> shape;
  std::span<const std::byte> bytes;

  template <typename T>
  [[nodiscard]] std::span<const T> as() const {
    return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
  }
};

using Metadata = std::map<std::string, std::string>;
using TensorViews = std::map<std::string, TensorView>;

// A memory-mapped file whose header and offsets have been checked. Copies share the mapping.
class Safetensors {
 public:
  explicit Safetensors(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }
  [[nodiscard]] const TensorViews& tensors() const { return tensors_; }

  // These throw InputError, naming what is absent or different.
  [[nodiscard]] const TensorView& tensor(const std::string& name) const;
  [[nodiscard]] const std::string& value(const std::string& metadata_key) const;
  void require_format(const std::string& kind, int version) const;

 private:
  std::string path_;
  std::shared_ptr<const void> mapping_;
  Metadata metadata_;
  TensorViews tensors_;
};

// The "kind" and "format_version" entries that require_format() checks.
Metadata format_metadata(const std::string& kind, int version);

// Atomic, and the same input gives the same bytes. "-" is standard output.
void write_safetensors(const std::string& path, const TensorViews& tensors,
                       const Metadata& metadata);

}  // namespace stemloop::io
