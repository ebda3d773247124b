#pragma once

#include <functional>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::ops {

using Step = std::function<Tensor(const std::vector<Tensor>& inputs)>;

// `step`, for `calls` calls without gradients on inputs of unchanging shapes. On a GPU its kernels
// are captured in a CUDA graph and replayed, so it must not wait for the device or copy from the
// host, and its other effects may not happen. A result is valid until the next call.
Step replayed(Step step, at::Device device, int calls);

}  // namespace stemloop::ops
