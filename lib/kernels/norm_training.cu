#include <algorithm>

#include "kernels/arrays.cuh"

namespace stemloop::kernels::cuda {
namespace {

constexpr int kThreads = 256;
constexpr int kPerThread = kWidestTrainingNorm / kWarp;

// A team is the `size` neighbouring threads that share a row; a power of two, at most a warp.
struct Team {
  int size, width;

  __device__ int column(int i) const { return i * size + threadIdx.x % size; }
  __device__ bool owns(int i) const { return column(i) < width; }
  __device__ int64_t rows_per_block() const { return kThreads / size; }

  __device__ float mean(float value) const {
    for (int distance = size / 2; distance > 0; distance /= 2) {
      value += __shfl_xor_sync(kAllLanes, value, distance);
    }
    return value / width;
  }

  // This thread's share of the normalised row; returns 1 / the standard deviation.
  __device__ float normalise(const TrainingNorm& p, int64_t row, float (&x)[kPerThread]) const {
    float sum = 0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      sum += x[i] = row < p.rows && owns(i) ? load(p.x, row * width + column(i)) : 0;
    }
    const float centre = mean(sum);
    float squares = 0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      x[i] = owns(i) ? x[i] - centre : 0;
      squares += x[i] * x[i];
    }
    const float scale = 1 / sqrtf(mean(squares) + p.epsilon);
#pragma unroll
    for (float& value : x) value *= scale;
    return scale;
  }
};

__global__ void forward(TrainingNorm p, Team team) {
  const int64_t row = blockIdx.x * team.rows_per_block() + threadIdx.x / team.size;
  float x[kPerThread];
  team.normalise(p, row, x);
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    if (row >= p.rows || !team.owns(i)) continue;
    const int column = team.column(i);
    store(p.y, row * p.width + column,
          x[i] * (p.weight ? p.weight[column] : 1) + (p.bias ? p.bias[column] : 0));
  }
}

// Sums one value per column over the block's teams, in a fixed order.
__device__ void sum_over_teams(const Team& team, const float (&values)[kPerThread], float* out) {
  __shared__ float all[kThreads * kPerThread];
  __syncthreads();
#pragma unroll
  for (int i = 0; i < kPerThread; ++i) {
    if (team.owns(i)) all[threadIdx.x / team.size * team.width + team.column(i)] = values[i];
  }
  __syncthreads();
  if (static_cast<int>(threadIdx.x) >= team.width) return;
  float sum = 0;
  for (int row = 0; row < team.rows_per_block(); ++row) sum += all[row * team.width + threadIdx.x];
  out[threadIdx.x] = sum;
}

__global__ void backward(TrainingNorm p, Team team, Array x_gradient, float* partial_sums) {
  float weight_sums[kPerThread] = {};
  float bias_sums[kPerThread] = {};
  const int64_t step = team.rows_per_block();
  for (int64_t first = blockIdx.x * step; first < p.rows; first += gridDim.x * step) {
    const int64_t row = first + threadIdx.x / team.size;
    float x[kPerThread];
    float g[kPerThread];
    const float scale = team.normalise(p, row, x);
    float sum = 0;
    float dot = 0;
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      const bool inside = row < p.rows && team.owns(i);
      g[i] = inside ? load(p.y, row * p.width + team.column(i)) : 0;
      weight_sums[i] += g[i] * x[i];
      bias_sums[i] += g[i];
      if (inside && p.weight) g[i] *= p.weight[team.column(i)];
      sum += g[i];
      dot += g[i] * x[i];
    }
    sum = team.mean(sum);
    dot = team.mean(dot);
#pragma unroll
    for (int i = 0; i < kPerThread; ++i) {
      if (row >= p.rows || !team.owns(i)) continue;
      store(x_gradient, row * p.width + team.column(i), scale * (g[i] - sum - x[i] * dot));
    }
  }
  sum_over_teams(team, weight_sums, partial_sums + 2 * blockIdx.x * p.width);
  sum_over_teams(team, bias_sums, partial_sums + (2 * blockIdx.x + 1) * p.width);
}

Team team_for(int64_t width) {
  int size = 4;
  while (size * kPerThread < width) size *= 2;
  return {size, static_cast<int>(width)};
}

}  // namespace

void norm_forward(const TrainingNorm& p, Stream stream) {
  const Team team = team_for(p.width);
  const int64_t rows = kThreads / team.size;
  const unsigned blocks = std::max<int64_t>(1, (p.rows + rows - 1) / rows);
  launch(forward, {blocks, kThreads}, stream, p, team);
}

void norm_backward(const TrainingNorm& p, const Array& x_gradient, float* partial_sums,
                   Stream stream) {
  launch(backward, {kTrainingNormBlocks, kThreads}, stream, p, team_for(p.width), x_gradient,
         partial_sums);
}

}  // namespace stemloop::kernels::cuda
