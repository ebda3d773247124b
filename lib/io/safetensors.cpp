#include "io/safetensors.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string_view>

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "io/mapped_file.hpp"
#include "io/output.hpp"
#include "io/safetensors_writer.hpp"

namespace stemloop::io {
namespace {

using Json = nlohmann::json;
using Bytes = std::span<const std::byte>;
using Fetch = std::function<Bytes(const std::string&)>;

static_assert(std::endian::native == std::endian::little, "safetensors is little-endian");

struct DtypeInfo {
  std::string_view name;
  size_t size;
};

// In the order of Dtype.
constexpr std::array<DtypeInfo, 10> kDtypes{{{"F64", 8},
                                             {"F32", 4},
                                             {"F16", 2},
                                             {"BF16", 2},
                                             {"I64", 8},
                                             {"I32", 4},
                                             {"I16", 2},
                                             {"I8", 1},
                                             {"U8", 1},
                                             {"BOOL", 1}}};

constexpr uint64_t kLargestHeader = 100'000'000;  // The format's own limit.
constexpr const char* kMetadataKey = "__metadata__";
constexpr const char* kCopyAgain = "; the file is truncated or corrupt, so copy or make it again";

bool shape_fits_bytes(const TensorView& tensor) {
  auto bytes = static_cast<int64_t>(size_of(tensor.dtype));
  for (const int64_t extent : tensor.shape) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes)) return false;
  }
  return static_cast<size_t>(bytes) == tensor.bytes.size();
}

// Parses the header and leaves only the tensors' bytes in `file`.
Json take_header(const std::string& path, Bytes& file) {
  uint64_t size = 0;
  if (file.empty()) throw InputError(path, "is empty; expected a safetensors file");
  if (file.size() > sizeof size) std::memcpy(&size, file.data(), sizeof size);
  if (size == 0 || size > kLargestHeader || file[sizeof size] != std::byte{'{'}) {
    throw InputError(path, "is not a safetensors file; rna-import converts PyTorch checkpoints");
  }
  file = file.subspan(sizeof size);
  if (size > file.size()) throw InputError(path, "ends inside its header", kCopyAgain);
  const std::string_view text(reinterpret_cast<const char*>(file.data()), size);
  file = file.subspan(size);
  return Json::parse(text);
}

std::vector<int64_t> whole_numbers(const Json& list) {
  const bool valid = list.is_array() && std::ranges::all_of(list, &Json::is_number_unsigned);
  return valid ? list.get<std::vector<int64_t>>() : std::vector<int64_t>{-1};
}

TensorView locate(const std::string& path, const std::string& name, const Json& entry, Bytes data) {
  const auto dtype_name = entry.at("dtype").get<std::string>();
  const auto* info = std::ranges::find(kDtypes, dtype_name, &DtypeInfo::name);
  if (info == kDtypes.end()) {
    throw InputError(path, "tensor '", name, "' has the unsupported type ", dtype_name);
  }
  const std::vector<int64_t> offsets = whole_numbers(entry.at("data_offsets"));
  if (offsets.size() != 2 || offsets[0] < 0 || offsets[0] > offsets[1] ||
      static_cast<size_t>(offsets[1]) > data.size()) {
    throw InputError(path, "tensor '", name, "' lies outside the file", kCopyAgain);
  }
  TensorView tensor{.dtype = static_cast<Dtype>(info - kDtypes.begin()),
                    .shape = whole_numbers(entry.at("shape")),
                    .bytes = data.subspan(offsets[0], offsets[1] - offsets[0])};
  if (!shape_fits_bytes(tensor)) {
    throw InputError(path, "the shape of tensor '", name, "' does not fit its ",
                     tensor.bytes.size(), " bytes", kCopyAgain);
  }
  return tensor;
}

bool cover_exactly(const TensorViews& tensors, Bytes data) {
  std::vector<std::pair<const std::byte*, size_t>> extents;
  for (const auto& [name, tensor] : tensors) {
    extents.emplace_back(tensor.bytes.data(), tensor.bytes.size());
  }
  std::ranges::sort(extents);
  const std::byte* next = data.data();
  for (const auto& [start, size] : extents) {
    if (start != next) return false;
    next += size;
  }
  return next == data.data() + data.size();
}

Output uncommitted(const std::string& path, const TensorViews& tensors, const Metadata& metadata,
                   const Fetch& fetch = {}) {
  // Widest types first, so that every tensor is aligned without gaps, which the format forbids.
  std::vector<const TensorViews::value_type*> order;
  for (const auto& entry : tensors) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater{},
                           [](const auto* entry) { return size_of(entry->second.dtype); });

  Json header = Json::object();
  if (!metadata.empty()) header[kMetadataKey] = metadata;
  size_t offset = 0;
  for (const auto* entry : order) {
    const auto& [name, tensor] = *entry;
    if (!shape_fits_bytes(tensor))
      throw Error("the shape of tensor '", name, "' does not fit its bytes");
    header[name] = {{"dtype", name_of(tensor.dtype)},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + tensor.bytes.size()}}};
    offset += tensor.bytes.size();
  }
  std::string text = header.dump(-1, ' ', false, Json::error_handler_t::replace);
  constexpr size_t kCacheLine = 64;
  while ((sizeof(uint64_t) + text.size()) % kCacheLine != 0) text += ' ';
  const uint64_t size = text.size();
  if (size > kLargestHeader) {
    throw InputError(path, "too many tensors for one safetensors file; split the input");
  }

  Output output(path);
  output.write(std::as_bytes(std::span(&size, 1)));
  output.write(text);
  for (const auto* entry : order) output.write(fetch ? fetch(entry->first) : entry->second.bytes);
  return output;
}

}  // namespace

size_t size_of(Dtype dtype) { return kDtypes.at(static_cast<size_t>(dtype)).size; }

std::string name_of(Dtype dtype) {
  return std::string(kDtypes.at(static_cast<size_t>(dtype)).name);
}

Safetensors::Safetensors(const std::string& path) : path_(path) {
  const MappedFile file(path);
  mapping_ = file.owner();
  Bytes data = file.bytes();
  try {
    const Json header = take_header(path, data);
    for (const auto& [name, entry] : header.get_ref<const Json::object_t&>()) {
      if (name != kMetadataKey) {
        tensors_[name] = locate(path, name, entry, data);
      } else if (!entry.is_null()) {
        metadata_ = entry.get<Metadata>();
      }
    }
  } catch (const Json::exception&) {
    throw InputError(path, "has an invalid safetensors header", kCopyAgain);
  }
  if (!cover_exactly(tensors_, data)) {
    throw InputError(path, "its tensors overlap or leave bytes unused", kCopyAgain);
  }
}

const TensorView& Safetensors::tensor(const std::string& name) const {
  const auto found = tensors_.find(name);
  if (found == tensors_.end()) throw InputError(path_, "has no tensor '", name, "'");
  return found->second;
}

const std::string& Safetensors::value(const std::string& metadata_key) const {
  const auto found = metadata_.find(metadata_key);
  if (found == metadata_.end())
    throw InputError(path_, "has no '", metadata_key, "' in its metadata");
  return found->second;
}

void Safetensors::require_format(const std::string& kind, int version) const {
  if (!metadata_.contains("kind")) {
    throw InputError(path_, "was not written by Stemloop; expected a file of kind '", kind,
                     "' (rna-import converts published weights)");
  }
  if (value("kind") != kind) {
    throw InputError(path_, "is of kind '", value("kind"), "'; expected '", kind, "'");
  }
  if (value("format_version") != std::to_string(version)) {
    throw InputError(path_, "has format version ", value("format_version"),
                     ", but this release reads ", version,
                     "; make the file again with this release");
  }
}

Metadata format_metadata(const std::string& kind, int version) {
  return {{"kind", kind}, {"format_version", std::to_string(version)}};
}

void write_safetensors(const std::string& path, const TensorViews& tensors,
                       const Metadata& metadata) {
  uncommitted(path, tensors, metadata).commit();
}

void write_safetensors(const std::string& path, const TensorViews& tensors,
                       const Metadata& metadata, const Fetch& fetch) {
  uncommitted(path, tensors, metadata, fetch).commit();
}

void write_unsynced_safetensors(const std::string& path, const TensorViews& tensors,
                                const Metadata& metadata) {
  uncommitted(path, tensors, metadata).commit_unsynced();
}

}  // namespace stemloop::io
