// LayerNorm and RMSNorm in one pass. The blockDim.x threads of a team hold a row, a chunk each.
#include <algorithm>
#include <bit>

#include "kernels/transposed_tile.cuh"

namespace stemloop::kernels::cuda {
namespace {

// A team is a power of two within a warp, or whole warps.
dim3 teams_for(int width) {
  const unsigned chunks = pieces(width, kChunk);
  const unsigned team = chunks <= kWarp ? std::bit_ceil(chunks) : pieces(chunks, kWarp) * kWarp;
  return {team, std::max(1U, TransposedTile::kThreads / team)};
}

// A team of several warps may use each `round` once.
__device__ float team_sum(float value, int round) {
  __shared__ float partial_sums[2][kWidestNorm / kChunk / kWarp];
#pragma unroll
  for (unsigned distance = kWarp / 2; distance > 0; distance /= 2) {
    if (distance < blockDim.x) value += __shfl_xor_sync(kAllLanes, value, distance);
  }
  if (blockDim.x <= kWarp) return value;
  const unsigned warps = blockDim.x / kWarp;
  float* sums = partial_sums[round] + threadIdx.y * warps;
  if (threadIdx.x % kWarp == 0) sums[threadIdx.x / kWarp] = value;
  __syncthreads();
  float sum = 0;
#pragma unroll 1
  for (unsigned warp = 0; warp < warps; ++warp) sum += sums[warp];
  return sum;
}

// Every thread of the block must call this; those without elements have a count of 0 or less.
template <bool kWhole, typename Source>
__device__ void normalise(const Rows& p, Norm norm, Index index, int count, Source read_x) {
  const Fetched stored_scale = fetch<kWhole>(p.first, index, count);
  const Fetched stored_shift = fetch<kWhole>(p.second, index, count);
  Chunk x = read_x();
  const float share = __fdividef(1, p.sizes[3]);
  float sum = 0;
#pragma unroll
  for (const float value : x.values) sum += value;
  const float centre = norm.centres ? team_sum(sum, 0) * share : 0;
  float squares = 0;
#pragma unroll
  for (int i = 0; i < kChunk; ++i) {
    x[i] = kWhole || i < count ? x[i] - centre : 0;
    squares += x[i] * x[i];
  }
  const float factor = rsqrtf(team_sum(count > 0 ? squares : 0, 1) * share + norm.epsilon);
  const Chunk scale = stored_scale.widen();
  const Chunk shift = stored_shift.widen();
#pragma unroll
  for (int i = 0; i < kChunk; ++i) x[i] = x[i] * factor * (p.first.data ? scale[i] : 1) + shift[i];
  store<kWhole>(p.out, index, count, x);
}

template <bool kWhole>
__global__ void __launch_bounds__(kWidestNorm / kChunk) norm_rows(Rows p, Norm norm) {
  const unsigned row = blockIdx.x * blockDim.y + threadIdx.y;
  const Index index = index_of(p, row, threadIdx.x * kChunk);
  const int count = row < row_count(p) ? p.sizes[3] - index.column : 0;
  const Fetched x = fetch<kWhole>(p.x, index, count);
  normalise<kWhole>(p, norm, index, count, [&] { return x.widen(); });
}

template <bool kWhole>
__global__ void __launch_bounds__(TransposedTile::kThreads, 4) norm_tiles(Rows p, Norm norm) {
  const TransposedTile tile(p);
  tile.read(p.x);
  __syncthreads();
  const int channel = threadIdx.x * kChunk;
  for (int first = 0; first < tile.positions(); first += blockDim.y) {
    const int position = first + threadIdx.y;
    const int count = position < tile.positions() ? p.sizes[3] - channel : 0;
    normalise<kWhole>(p, norm, tile.index(position, channel), count, [&] {
      Chunk x;
#pragma unroll
      for (int i = 0; i < kChunk; ++i)
        x[i] = (kWhole ? 0 : i) < count ? tile(position, channel + i) : 0;
      return x;
    });
  }
}

}  // namespace

void norm(const Rows& p, Norm norm, Stream stream) {
  const dim3 teams = teams_for(p.sizes[3]);
  launch(is_whole(p, {p.out, p.x, p.first, p.second}) ? norm_rows<true> : norm_rows<false>,
         {pieces(row_count(p), teams.y), teams}, stream, p, norm);
}

void norm_from_channels(const Rows& p, Norm norm, Stream stream) {
  launch(is_whole(p, {p.out, p.first, p.second}) ? norm_tiles<true> : norm_tiles<false>,
         TransposedTile::grid(p, teams_for(p.sizes[3])), stream, p, norm);
}

}  // namespace stemloop::kernels::cuda
