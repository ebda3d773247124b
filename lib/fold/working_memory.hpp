#pragma once

#include <cstdint>

#include "ops/runtime.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::fold {

struct TargetSize {
  int64_t tokens = 0, atoms = 0, alignment_rows = 0;
};

// A little over the most that infer() holds on its device, beyond the weights, in bytes.
int64_t working_bytes(const weights::FoldArchitecture& architecture, const ops::Runtime& runtime,
                      const TargetSize& size, int samples_at_once);

}  // namespace stemloop::fold
