// The two containers of torch.save: a zip archive, and before PyTorch 1.6 a run of pickles.
#pragma once

#include <string_view>

#include "weights/byte_reader.hpp"
#include "weights/checkpoint.hpp"

namespace stemloop::weights {

bool is_torch_file(std::string_view bytes);

// The state dict at the top level, or under "model" or "state_dict". Contiguous tensors point
// into the file's bytes, which the caller keeps alive.
Checkpoint read_torch_file(ByteReader file);

}  // namespace stemloop::weights
