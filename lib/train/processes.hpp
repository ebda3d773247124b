// The processes that train one model together.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::train {

class Processes {
 public:
  // Joins the others that torchrun or srun started, if any, and starts the runtime on this
  // process's share of the node. All but the leader log only warnings and errors.
  explicit Processes(const ComputeOptions& compute);
  Processes(const Processes&) = delete;
  Processes& operator=(const Processes&) = delete;
  ~Processes();

  [[nodiscard]] const ops::Runtime& runtime() const;
  [[nodiscard]] int rank() const;
  [[nodiscard]] int count() const;
  [[nodiscard]] bool leads() const { return rank() == 0; }  // Only the leader writes files.
  [[nodiscard]] bool launched() const;  // Even a launcher's only process has a process group.

  // Every process must call these, in the same order. They throw if another has died. A
  // process that is busy or stuck at that time is ended a few seconds later, with the same message.
  void wait_for_all() const;
  [[nodiscard]] Tensor sum(const Tensor& values) const;  // Both on the CPU.
  [[nodiscard]] std::vector<std::string> gather(const std::string& bytes) const;  // By rank.
  // Starts a sum in place on the runtime's device. Call the result before using the values.
  [[nodiscard]] std::function<void()> start_sum(const Tensor& values) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace stemloop::train
