// Kernels in which a thread makes one chunk of the output.
#include "kernels/transposed_tile.cuh"

namespace stemloop::kernels::cuda {
namespace {

constexpr int kThreads = 256;

Grid grid_for(const Rows& p) {
  return {pieces(row_count(p) * pieces(p.sizes[3], kChunk), kThreads), kThreads};
}

struct Task {
  Index index;
  int count;  // 0 for a thread beyond the end.
};

__device__ Task task_of_thread(const Rows& p) {
  const unsigned chunks = pieces(p.sizes[3], kChunk);
  const unsigned task = blockIdx.x * kThreads + threadIdx.x;
  const int column = task % chunks * kChunk;
  const unsigned row = task / chunks;
  return {index_of(p, row, column), row < row_count(p) ? p.sizes[3] - column : 0};
}

template <bool kSwiglu, bool kWhole>
__device__ Chunk gated(const Rows& p, Task task) {
  const Fetched stored_x = fetch<kWhole>(p.x, task.index, task.count);
  const Chunk other = fetch<kWhole>(p.first, task.index, task.count).widen();
  Chunk x = stored_x.widen();
#pragma unroll
  for (int i = 0; i < kChunk; ++i) x[i] *= kSwiglu ? sigmoid(x[i]) * other[i] : sigmoid(other[i]);
  return x;
}

template <bool kSwiglu, bool kWhole>
__global__ void gate_rows(Rows p) {
  const Task task = task_of_thread(p);
  store<kWhole>(p.out, task.index, task.count, gated<kSwiglu, kWhole>(p, task));
}

template <bool kWhole>
__global__ void gate_tiles(Rows p) {
  const TransposedTile tile(p);
  const int chunks = pieces(p.sizes[3], kChunk);
  for (int task = threadIdx.x; task < tile.positions() * chunks; task += blockDim.x) {
    const int position = task / chunks;
    const int channel = task % chunks * kChunk;
    const int count = p.sizes[3] - channel;
    const Chunk x = gated<false, kWhole>(p, {tile.index(position, channel), count});
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      if (kWhole || i < count) tile(position, channel + i) = x[i];
    }
  }
  __syncthreads();
  tile.write(p.out);
}

template <bool kWhole>
__global__ void accumulate_rows(Rows p) {
  const auto [index, count] = task_of_thread(p);
  const Fetched stored_sum = fetch<kWhole>(p.out, index, count);
  const Fetched stored_update = fetch<kWhole>(p.x, index, count);
  const Chunk scale = fetch<kWhole>(p.first, index, count).widen();
  const Chunk update = stored_update.widen();
  Chunk sum = stored_sum.widen();
#pragma unroll
  for (int i = 0; i < kChunk; ++i) sum[i] += update[i] * (p.first.data ? scale[i] : 1);
  store<kWhole>(p.out, index, count, sum);
}

template <bool kWhole>
__global__ void rectified_mean_rows(Rows p, const int64_t* firsts, const int64_t* lengths) {
  constexpr int kAtOnce = 4;
  const auto [index, count] = task_of_thread(p);
  if (count == 0) return;
  const int run = index.i0 * p.sizes[2] + index.i2;
  const int first = static_cast<int>(firsts[run]);
  const int length = static_cast<int>(lengths[run]);
  Chunk mean{};
  for (int row = 0; row < length; row += kAtOnce) {
    Fetched fetched[kAtOnce];
#pragma unroll
    for (int j = 0; j < kAtOnce; ++j) {
      fetched[j] = fetch<kWhole>(p.x, {index.i0, index.i1, first + row + j, index.column},
                                 row + j < length ? count : 0);
    }
#pragma unroll
    for (const Fetched& stored : fetched) {
      const Chunk x = stored.widen();
#pragma unroll
      for (int i = 0; i < kChunk; ++i) mean[i] += x[i] < 0 ? 0 : x[i];  // fmaxf would hide a NaN.
    }
  }
  const float share = 1.F / length;
#pragma unroll
  for (float& value : mean.values) value *= share;
  store<kWhole>(p.out, index, count, mean);
}

bool is_whole(const Rows& p) { return cuda::is_whole(p, {p.out, p.x, p.first}); }

}  // namespace

void swiglu(const Rows& p, Stream stream) {
  launch(is_whole(p) ? gate_rows<true, true> : gate_rows<true, false>, grid_for(p), stream, p);
}

void gate(const Rows& p, Stream stream) {
  launch(is_whole(p) ? gate_rows<false, true> : gate_rows<false, false>, grid_for(p), stream, p);
}

void gate_to_channels(const Rows& p, Stream stream) {
  launch(is_whole(p, {p.x, p.first}) ? gate_tiles<true> : gate_tiles<false>,
         TransposedTile::grid(p, TransposedTile::kThreads), stream, p);
}

void accumulate(const Rows& p, Stream stream) {
  launch(is_whole(p) ? accumulate_rows<true> : accumulate_rows<false>, grid_for(p), stream, p);
}

void rectified_mean(const Rows& p, const int64_t* first, const int64_t* count, Stream stream) {
  launch(is_whole(p) ? rectified_mean_rows<true> : rectified_mean_rows<false>, grid_for(p), stream,
         p, first, count);
}

}  // namespace stemloop::kernels::cuda
