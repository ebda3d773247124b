// libtorch's c10d, behind one header: NCCL on GPUs and Gloo on CPUs.
#pragma once

#include <functional>
#include <memory>

#include "ops/runtime.hpp"
#include "train/launch.hpp"

namespace stemloop::train {

// Its calls throw an Error that names any process that has died.
class Group {
 public:
  explicit Group(const Launch& launch);  // Waits for the other processes.
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();  // Likewise, so a process that has failed must not call it.

  void connect(const ops::Runtime& runtime);  // Once, before any sum.
  [[nodiscard]] std::function<void()> start_sum(const Tensor& values) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stemloop::train
