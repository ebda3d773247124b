// Other programs' weight files, whatever their container.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/safetensors.hpp"

namespace stemloop::weights {

struct Checkpoint {
  io::TensorViews tensors;
  std::vector<std::shared_ptr<const void>> owners;  // Of the mapped or copied bytes.
};

// A torch.save or safetensors file, a shard (which brings its siblings), a shard index, or a
// folder holding one of those. Names lose the "module." that data-parallel training adds.
Checkpoint read_checkpoint(const std::string& path);

}  // namespace stemloop::weights
