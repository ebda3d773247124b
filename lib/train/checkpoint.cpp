#include "train/checkpoint.hpp"

#include <sstream>

#include "core/error.hpp"
#include "io/safetensors_writer.hpp"

namespace stemloop::train {
namespace {

constexpr const char* kKind = "checkpoint";
constexpr int kVersion = 2;
constexpr const char* kRemedy = "; to start again, delete its folder or choose another -o";

}  // namespace

std::string first_difference(const std::string& other, const std::string& ours) {
  std::istringstream other_lines(other);
  std::istringstream our_lines(ours);
  std::string was;
  std::string is;
  while (was == is && (other_lines || our_lines)) {
    if (!std::getline(other_lines, was)) was.clear();
    if (!std::getline(our_lines, is)) is.clear();
  }
  return cat("it has '", was, "' where this run has '", is, "'");
}

void write_checkpoint(const std::string& path, const nn::NamedTensors& state,
                      const std::string& identity, io::Metadata notes) {
  io::TensorViews views;
  for (const auto& [name, tensor] : state) {
    const at::ScalarType type = tensor.scalar_type();
    views[name] = {type == at::kFloat  ? io::Dtype::kF32
                   : type == at::kLong ? io::Dtype::kI64
                                       : io::Dtype::kF64,
                   tensor.sizes().vec(),
                   {static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes()}};
  }
  notes.merge(io::format_metadata(kKind, kVersion));
  notes["identity"] = identity;
  Tensor on_cpu;
  io::write_safetensors(path, views, notes, [&](const std::string& name) {
    on_cpu = state.at(name).cpu().contiguous();
    return std::span(static_cast<const std::byte*>(on_cpu.const_data_ptr()), on_cpu.nbytes());
  });
}

Checkpoint::Checkpoint(const std::string& path, const std::string& identity) : file_(path) {
  file_.require_format(kKind, kVersion);
  if (note("identity") != identity) {
    throw InputError(path, "belongs to a run with another recipe, seed or data: ",
                     first_difference(note("identity"), identity), kRemedy);
  }
  stored_ = nn::map_tensors(file_);
}

void Checkpoint::restore(const nn::NamedTensors& state) const {
  for (const auto& [name, tensor] : state) {
    const auto found = stored_.find(name);
    if (found == stored_.end() || found->second.sizes() != tensor.sizes() ||
        found->second.dtype() != tensor.dtype()) {
      throw InputError(file_.path(), "has no tensor ", name, " of shape ", tensor.sizes(), kRemedy);
    }
    tensor.copy_(found->second);
  }
}

Tensor Checkpoint::table(const std::string& name, int64_t columns) const {
  const std::vector<int64_t>& shape = file_.tensor(name).shape;
  const Tensor values = at::empty({shape.empty() ? 0 : shape[0], columns}, at::kDouble);
  restore({{name, values}});
  return values;
}

}  // namespace stemloop::train
