#pragma once

#include <ATen/ATen.h>
#include <ATen/core/grad_mode.h>

#include <string>

#include "core/compute.hpp"

namespace stemloop {
using Tensor = at::Tensor;
}

namespace stemloop::ops {

// Residual streams, norms and coordinates are always fp32; `dtype` is that of matrix products.
struct Runtime {
  at::Device device = at::kCPU;
  at::ScalarType dtype = at::kFloat;

  [[nodiscard]] std::string precision() const;  // "fp32" or "bf16"
  [[nodiscard]] std::string describe() const;   // "cpu, bf16, 2 threads"
};

// Resolves "auto", and sets up the process: threads and memory allocation.
Runtime start_runtime(const ComputeOptions& options);

}  // namespace stemloop::ops
