// What PyTorch's pickles mean: which values are tensors, and where their elements lie.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "weights/checkpoint.hpp"
#include "weights/pickle.hpp"

namespace stemloop::weights {

// A block of elements kept outside the pickle, which several tensors may share.
struct Storage {
  std::string_view key;
  io::Dtype dtype = io::Dtype::kF32;
};

Storage describe_storage(const std::string& path, const PickleValue& reference);

// Tensors that are not contiguous are copied, up to copy_limit bytes in all.
Checkpoint read_state_dict(const std::string& path, const Pickle& pickle, size_t copy_limit,
                           const std::function<std::string_view(std::string_view)>& storage_bytes);

}  // namespace stemloop::weights
