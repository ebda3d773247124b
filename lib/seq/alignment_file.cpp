#include "seq/alignment_file.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "io/safetensors_writer.hpp"
#include "seq/sequence.hpp"

namespace stemloop::seq {
namespace {

constexpr const char* kKind = "alignment";
constexpr int kVersion = 2;
constexpr const char* kRemedy = "; rerun rna-msa-prep";

std::string content_hash(const CompactAlignment& alignment) {
  Hasher hasher;
  hasher.add(name_of(alignment.molecule));
  hasher.add(alignment.query);
  hasher.add(std::as_bytes(std::span(alignment.types)));
  hasher.add(std::as_bytes(std::span(alignment.insertion_cells)));
  hasher.add(std::as_bytes(std::span(alignment.insertion_counts)));
  return hasher.hex();
}

template <typename T>
io::TensorView view_of(const std::vector<T>& values, io::Dtype dtype) {
  return {dtype, {std::ssize(values)}, std::as_bytes(std::span(values))};
}

template <typename T>
std::vector<T> read_values(const io::Safetensors& file, const std::string& name, io::Dtype dtype) {
  const io::TensorView& tensor = file.tensor(name);
  if (tensor.dtype != dtype) {
    throw InputError(file.path(), "tensor ", name, " is not ", io::name_of(dtype), kRemedy);
  }
  std::vector<T> values(tensor.bytes.size() / sizeof(T));
  std::ranges::copy(tensor.bytes, std::as_writable_bytes(std::span(values)).begin());
  return values;
}

bool is_in_range(const CompactAlignment& alignment) {
  const auto is_cell = [&](int64_t cell) {
    return cell >= 0 && cell < std::ssize(alignment.types);
  };
  return std::ranges::max(alignment.types) < kResidueTypes &&
         alignment.insertion_cells.size() == alignment.insertion_counts.size() &&
         std::ranges::all_of(alignment.insertion_cells, is_cell);
}

}  // namespace

void write_alignment_file(const std::string& path, const CompactAlignment& alignment,
                          int64_t max_depth) {
  const std::vector<int64_t> shape{alignment.depth(), alignment.width()};
  io::Metadata metadata = io::format_metadata(kKind, kVersion);
  metadata["molecule"] = name_of(alignment.molecule);
  metadata["sequence"] = alignment.query;
  metadata["max_depth"] = std::to_string(max_depth);
  metadata["rows_read"] = std::to_string(alignment.rows_read);
  metadata["hash"] = content_hash(alignment);
  const io::TensorViews tensors{
      {"types", {io::Dtype::kU8, shape, std::as_bytes(std::span(alignment.types))}},
      {"insertion_cells", view_of(alignment.insertion_cells, io::Dtype::kI64)},
      {"insertion_counts", view_of(alignment.insertion_counts, io::Dtype::kI16)}};
  io::write_unsynced_safetensors(path, tensors, metadata);
}

Alignment read_alignment_file(const std::string& path) {
  const io::Safetensors file(path);
  file.require_format(kKind, kVersion);
  CompactAlignment alignment;
  if (file.value("molecule") == name_of(Molecule::kProtein))
    alignment.molecule = Molecule::kProtein;
  alignment.query = file.value("sequence");
  const io::TensorView& types = file.tensor("types");
  if (types.shape.size() != 2 || types.shape[1] != alignment.width() || types.bytes.empty()) {
    throw InputError(path, "tensor types is not [depth, ", alignment.width(), "]", kRemedy);
  }
  alignment.types = read_values<uint8_t>(file, "types", io::Dtype::kU8);
  alignment.insertion_cells = read_values<int64_t>(file, "insertion_cells", io::Dtype::kI64);
  alignment.insertion_counts = read_values<uint16_t>(file, "insertion_counts", io::Dtype::kI16);
  alignment.rows_read = alignment.depth();
  if (!is_in_range(alignment) || content_hash(alignment) != file.value("hash")) {
    throw InputError(path, "the contents are damaged", kRemedy);
  }
  return expand(std::move(alignment));
}

}  // namespace stemloop::seq
