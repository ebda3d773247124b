#pragma once

#include <deque>
#include <future>

#include "train/trainer.hpp"

namespace stemloop::train {

// Loads one process's parts a few ahead, on other threads. Parts are dealt out in turn: process r
// of n has parts r, r + n, ... of every step.
class Loader {
 public:
  // For the steps from `first_step` up to but not including `end_step`.
  Loader(const Task& task, int64_t batch, const Processes& processes, int64_t first_step,
         int64_t end_step);

  [[nodiscard]] const std::vector<int64_t>& share() const { return share_; }
  Part next();  // Throws what Task::load threw for this part.

 private:
  void look_ahead();

  const Task& task_;
  std::vector<int64_t> share_;
  int64_t step_, end_step_;
  size_t place_ = 0;  // In the share.
  std::deque<std::future<Part>> ahead_;
};

}  // namespace stemloop::train
