// A block's 64 positions along the third axis, with all their channels, in shared memory.
#pragma once

#include "kernels/arrays.cuh"

namespace stemloop::kernels::cuda {

class TransposedTile {
 public:
  static constexpr int kPositions = 64, kThreads = 256;

  static Grid grid(const Rows& p, dim3 threads) {
    return {p.sizes[0] * p.sizes[1] * pieces(p.sizes[2], kPositions), threads,
            slot(0, p.sizes[3]) * sizeof(float)};
  }

  __device__ explicit TransposedTile(const Rows& p) : width_(p.sizes[3]) {
    const unsigned tiles = pieces(p.sizes[2], kPositions);
    origin_ = index_of(p, blockIdx.x / tiles * p.sizes[2] + blockIdx.x % tiles * kPositions, 0);
    positions_ = min(kPositions, p.sizes[2] - origin_.i2);
  }

  __device__ int positions() const { return positions_; }

  __device__ Index index(int position, int channel) const {
    return {origin_.i0, origin_.i1, origin_.i2 + position, channel};
  }

  __device__ float& operator()(int position, int channel) const {
    return shared_memory<float>()[slot(position, channel)];
  }

  // Both take an array whose last two axes are channels and positions.
  __device__ void read(const Array& from) const {
    constexpr int kAtOnce = 4;
    for (int first = first_channel(); first < width_; first += kAtOnce * kChannelsPerPass) {
      Fetched fetched[kAtOnce];
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        const int channel = first + j * kChannelsPerPass;
        fetched[j] = fetch(from, exchanged(channel), channel < width_ ? remaining() : 0);
      }
#pragma unroll
      for (int j = 0; j < kAtOnce; ++j) {
        const int channel = first + j * kChannelsPerPass;
        if (channel >= width_) break;
        const Chunk chunk = fetched[j].widen();
#pragma unroll
        for (int i = 0; i < kChunk; ++i) (*this)(first_position() + i, channel) = chunk[i];
      }
    }
  }

  __device__ void write(const Array& to) const {
    for (int channel = first_channel(); channel < width_; channel += kChannelsPerPass) {
      Chunk chunk;
#pragma unroll
      for (int i = 0; i < kChunk; ++i) chunk[i] = (*this)(first_position() + i, channel);
      store(to, exchanged(channel), remaining(), chunk);
    }
  }

 private:
  static constexpr int kChunks = kPositions / kChunk, kChannelsPerPass = kThreads / kChunks;

  // The padding spreads the chunks of 128 channels at two positions over all 32 banks.
  static __host__ __device__ int slot(int position, int channel) {
    return channel * (kPositions + 1) + channel / 32 * 2 + position;
  }

  static __device__ int thread() { return threadIdx.y * blockDim.x + threadIdx.x; }
  static __device__ int first_channel() { return thread() / kChunks; }
  static __device__ int first_position() { return thread() % kChunks * kChunk; }
  __device__ int remaining() const { return positions_ - first_position(); }

  __device__ Index exchanged(int channel) const {
    return {origin_.i0, origin_.i1, channel, origin_.i2 + first_position()};
  }

  Index origin_;
  int positions_, width_;
};

}  // namespace stemloop::kernels::cuda
