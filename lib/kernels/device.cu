#include <cuda_runtime.h>

#include "kernels/cuda.hpp"

namespace stemloop::kernels::cuda {

bool supports_device(int index) {
  int major = 0;
  return cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index) == cudaSuccess &&
         major >= 8;
}

}  // namespace stemloop::kernels::cuda
