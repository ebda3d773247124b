#pragma once

#include <functional>

#include "io/safetensors.hpp"

namespace stemloop::io {

// For tensors that are not in this process's memory: of each view's bytes only the size is used,
// and `fetch` gives them when their turn comes. They need last only until the next call.
void write_safetensors(const std::string& path, const TensorViews& tensors,
                       const Metadata& metadata,
                       const std::function<std::span<const std::byte>(const std::string&)>& fetch);

// write_safetensors() with Output::commit_unsynced().
void write_unsynced_safetensors(const std::string& path, const TensorViews& tensors,
                                const Metadata& metadata);

}  // namespace stemloop::io
