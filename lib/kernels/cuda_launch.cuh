#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace stemloop::kernels::cuda {

inline void check_launch(const char* kernel) {
  if (const cudaError_t status = cudaGetLastError(); status != cudaSuccess) {
    throw std::runtime_error(std::string(kernel) + ": " + cudaGetErrorString(status));
  }
}

}  // namespace stemloop::kernels::cuda
