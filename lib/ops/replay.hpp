#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::ops {

using Step = std::function<Tensor(const std::vector<Tensor>& inputs)>;

// `step`, for `calls` calls without gradients on inputs of unchanging shapes. On a GPU its kernels
// are captured in a CUDA graph and replayed, so it must not wait for the device or copy from the
// host, and its other effects may not happen. A result is valid until the next call.
Step replayed(Step step, at::Device device, int calls);

// How a device records work and plays it back.
class Recorder {
 public:
  virtual ~Recorder() = default;
  // Runs `work` in the way that record() will, so that its one-off set-up is not recorded.
  virtual Tensor rehearse(const std::function<Tensor()>& work) = 0;
  // Returns the tensor that play() fills. Throws if the work cannot be recorded.
  virtual Tensor record(const std::function<Tensor()>& work) = 0;
  virtual void play() = 0;
};

// The first call is recorded, and the second is both played and run. If either fails, or the two
// differ, there is a warning and `step` is run from then on.
Step replayed(Step step, std::unique_ptr<Recorder> recorder);

}  // namespace stemloop::ops
