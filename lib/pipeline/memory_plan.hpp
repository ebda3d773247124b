#pragma once

#include <cstdint>
#include <optional>

#include "fold/working_memory.hpp"
#include "seq/job.hpp"

namespace stemloop::pipeline {

struct MemoryPlan {
  int samples_at_once = 0;
  int64_t device_bytes = 0;
};

// Decides before a target starts how it fits, since Linux would kill the whole batch for it.
class MemoryPlanner {
 public:
  // Make it once the models are loaded. It measures once, because memory that one target frees may
  // stay with the process for the next. `limit_gb` takes the place of what the device has free.
  // Weights that are read from a mapped file count as free, so give their size.
  MemoryPlanner(weights::FoldArchitecture architecture, const ops::Runtime& runtime,
                std::optional<double> limit_gb, int64_t mapped_bytes = 0);

  // Throws, with the figures, if not even one sample at a time fits.
  [[nodiscard]] MemoryPlan plan(const seq::Job& job, const fold::TargetSize& size, int samples,
                                int64_t seeds) const;
  [[nodiscard]] int64_t device_room() const { return device_room_; }

 private:
  weights::FoldArchitecture architecture_;
  ops::Runtime runtime_;
  int64_t host_room_, device_room_;
};

}  // namespace stemloop::pipeline
