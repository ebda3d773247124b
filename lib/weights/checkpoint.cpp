#include "weights/checkpoint.hpp"

#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "io/mapped_file.hpp"
#include "weights/shards.hpp"
#include "weights/torch_file.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

Checkpoint read_safetensors(const std::string& path) {
  const auto file = std::make_shared<io::Safetensors>(path);
  if (file->metadata().contains("kind") && file->metadata().contains("format_version")) {
    throw InputError(path, "is already a Stemloop file (", printable(file->value("kind")),
                     ") and needs no import");
  }
  return {file->tensors(), {file}};
}

Checkpoint read_file(const std::string& path) {
  const io::MappedFile file(path);
  const std::string_view bytes(reinterpret_cast<const char*>(file.bytes().data()),
                               file.bytes().size());
  if (is_torch_file(bytes)) {
    Checkpoint checkpoint = read_torch_file({path, bytes});
    checkpoint.owners.push_back(file.owner());
    return checkpoint;
  }
  // The size of the header in 64 bits, then JSON.
  if (bytes.size() > 8 && bytes[7] == 0 && bytes[8] == '{') return read_safetensors(path);
  if (bytes.empty()) throw InputError(path, "is empty; download it again");
  if (bytes.starts_with("version https://git-lfs")) {
    throw InputError(path, "is a Git LFS pointer, not the weights; run `git lfs pull` beside it");
  }
  throw InputError(path, "is not a torch.save or safetensors file: it starts with '",
                   printable(bytes.substr(0, 24)),
                   "'; unpack it if it is compressed, or else download it again");
}

}  // namespace

Checkpoint read_checkpoint(const std::string& path) {
  constexpr std::string_view kWrapper = "module.";
  Checkpoint whole;
  for (const std::string& file : checkpoint_files(path)) {
    Checkpoint part = read_file(file);
    for (auto& [stored_name, tensor] : part.tensors) {
      const auto name = stored_name.substr(stored_name.starts_with(kWrapper) ? kWrapper.size() : 0);
      if (!whole.tensors.emplace(name, std::move(tensor)).second) {
        throw InputError(file, "repeats tensor ", printable(name),
                         "; are these the shards of one checkpoint?");
      }
    }
    whole.owners.insert(whole.owners.end(), part.owners.begin(), part.owners.end());
  }
  if (whole.tensors.empty()) {
    throw InputError(path, "holds no tensors at its top level, or under 'model' or 'state_dict'");
  }
  return whole;
}

}  // namespace stemloop::weights
