#include "seq/alignment_file.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "io/safetensors.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

constexpr const char* kKind = "alignment";
constexpr int kVersion = 1;

std::string content_hash(const Alignment& alignment) {
  Hasher hasher;
  hasher.add(name_of(alignment.molecule));
  hasher.add(alignment.query);
  hasher.add(std::as_bytes(std::span(alignment.types)));
  hasher.add(std::as_bytes(std::span(alignment.insertions)));
  return hasher.hex();
}

template <typename T>
std::vector<T> read_rows(const io::Safetensors& file, const std::string& name, io::Dtype dtype) {
  const io::TensorView& tensor = file.tensor(name);
  const int64_t width = std::ssize(file.value("sequence"));
  if (tensor.dtype != dtype || tensor.shape.size() != 2 || tensor.shape[1] != width ||
      tensor.bytes.empty()) {
    throw InputError(file.path(), "tensor ", name, " is not ", io::name_of(dtype), " [depth, ",
                     width, "]; rerun rna-msa-prep");
  }
  std::vector<T> values(tensor.bytes.size() / sizeof(T));
  std::memcpy(values.data(), tensor.bytes.data(), tensor.bytes.size());
  return values;
}

}  // namespace

void write_alignment_file(const std::string& path, const Alignment& alignment, int64_t max_depth) {
  const std::vector<int64_t> shape{alignment.depth(), alignment.width()};
  io::Metadata metadata = io::format_metadata(kKind, kVersion);
  metadata["molecule"] = name_of(alignment.molecule);
  metadata["sequence"] = alignment.query;
  metadata["max_depth"] = std::to_string(max_depth);
  metadata["rows_read"] = std::to_string(alignment.rows_read);
  metadata["hash"] = content_hash(alignment);
  const io::TensorViews tensors{
      {"types", {io::Dtype::kU8, shape, std::as_bytes(std::span(alignment.types))}},
      {"insertions", {io::Dtype::kI16, shape, std::as_bytes(std::span(alignment.insertions))}}};
  io::write_safetensors(path, tensors, metadata);
}

Alignment read_alignment_file(const std::string& path) {
  const io::Safetensors file(path);
  file.require_format(kKind, kVersion);
  Alignment alignment;
  if (file.value("molecule") == name_of(Molecule::kProtein))
    alignment.molecule = Molecule::kProtein;
  alignment.query = file.value("sequence");
  alignment.types = read_rows<uint8_t>(file, "types", io::Dtype::kU8);
  alignment.insertions = read_rows<uint16_t>(file, "insertions", io::Dtype::kI16);
  alignment.rows_read = alignment.depth();
  if (alignment.types.size() != alignment.insertions.size() ||
      std::ranges::max(alignment.types) >= kResidueTypes ||
      content_hash(alignment) != file.value("hash")) {
    throw InputError(path, "the contents are damaged; rerun rna-msa-prep");
  }
  return alignment;
}

}  // namespace stemloop::seq
