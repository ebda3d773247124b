#include "train/checkpoint.hpp"

#include <sstream>

#include "core/error.hpp"

namespace stemloop::train {
namespace {

constexpr const char* kKind = "checkpoint";
constexpr int kVersion = 1;
constexpr const char* kRemedy = "; to start again, delete it or choose another output folder";

std::string first_difference(const std::string& stored, const std::string& wanted) {
  std::istringstream stored_lines(stored);
  std::istringstream wanted_lines(wanted);
  std::string was;
  std::string is;
  while (was == is && (stored_lines || wanted_lines)) {
    if (!std::getline(stored_lines, was)) was.clear();
    if (!std::getline(wanted_lines, is)) is.clear();
  }
  return cat("it has '", was, "' where this run has '", is, "'");
}

nn::NamedTensors position_tensors(const Position& position) {
  return {{"step", at::scalar_tensor(position.step, at::kLong)},
          {"seconds", at::scalar_tensor(position.seconds, at::kDouble)}};
}

}  // namespace

void write_checkpoint(const std::string& path, const nn::NamedTensors& state,
                      const std::string& identity, const Position& position) {
  nn::NamedTensors tensors = position_tensors(position);
  for (const auto& [name, tensor] : state) tensors[name] = tensor.cpu().contiguous();
  io::Metadata metadata = io::format_metadata(kKind, kVersion);
  metadata["identity"] = identity;
  io::write_safetensors(path, nn::view_tensors(tensors), metadata);
}

Position restore_checkpoint(const std::string& path, const nn::NamedTensors& state,
                            const std::string& identity) {
  const io::Safetensors file(path);
  file.require_format(kKind, kVersion);
  if (file.value("identity") != identity) {
    throw InputError(path, "belongs to a run with another recipe, seed or data: ",
                     first_difference(file.value("identity"), identity), kRemedy);
  }
  const nn::NamedTensors stored = nn::map_tensors(file);
  nn::NamedTensors wanted = position_tensors({});
  wanted.insert(state.begin(), state.end());
  for (const auto& [name, tensor] : wanted) {
    const auto found = stored.find(name);
    if (found == stored.end() || found->second.sizes() != tensor.sizes() ||
        found->second.dtype() != tensor.dtype()) {
      throw InputError(path, "has no tensor ", name, " of shape ", tensor.sizes(), kRemedy);
    }
    tensor.copy_(found->second);
  }
  return {wanted.at("step").item<int64_t>(), wanted.at("seconds").item<double>()};
}

}  // namespace stemloop::train
