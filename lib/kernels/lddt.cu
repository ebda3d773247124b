#include "kernels/cuda.hpp"
#include "kernels/hardware.cuh"
#include "kernels/lddt_term.hpp"

namespace stemloop::kernels::cuda {
namespace {

constexpr int kThreads = 128;

__device__ float3 offset(const float* points, int atoms, int i, int j) {
  return {points[i] - points[j], points[atoms + i] - points[atoms + j],
          points[2 * atoms + i] - points[2 * atoms + j]};
}

__device__ float length(float3 v) { return sqrtf(v.x * v.x + v.y * v.y + v.z * v.z); }

// One thread for each atom. A warp reads the same partner at once, so those loads are broadcasts.
__global__ void lddt_rows(LddtProblem p) {
  const int atoms = static_cast<int>(p.atoms);
  const int i = blockIdx.y * kThreads + threadIdx.x;
  if (i >= atoms) return;
  const int64_t structure = blockIdx.x;
  const float* __restrict__ x = p.x + structure * 3 * atoms;
  const float* __restrict__ truth = p.truth + structure / p.samples * 3 * atoms;
  const float* __restrict__ radius = p.radius + structure / p.samples * atoms;
  float sums[5] = {};
  for (int j = 0; j < atoms && radius[i] > 0; ++j) {
    const float expected = length(offset(truth, atoms, i, j));
    const float in_row = expected < radius[i];
    const float in_column = expected < radius[j];
    if (j == i || radius[j] == 0 || in_row + in_column == 0) continue;
    const float3 predicted = offset(x, atoms, i, j);
    const float distance = length(predicted);
    const float error = distance - expected;
    const float size = fabsf(error);
    float score;
    float slope;
    lddt_term(__expf(size > kLargestLddtError ? kLargestLddtError : size), score, slope);
    const float pull = (in_row + in_column) * slope * error / fmaxf(size * distance, 1e-20F);
    sums[0] += in_row * score;
    sums[1] += in_row;
    sums[2] += pull * predicted.x;
    sums[3] += pull * predicted.y;
    sums[4] += pull * predicted.z;
  }
  for (int k = 0; k < 5; ++k) p.out[(structure * atoms + i) * 5 + k] = sums[k];
}

}  // namespace

void smooth_lddt(const LddtProblem& p, Stream stream) {
  const dim3 grid(p.batch * p.samples, (p.atoms + kThreads - 1) / kThreads);
  launch(lddt_rows, {grid, kThreads}, stream, p);
}

}  // namespace stemloop::kernels::cuda
