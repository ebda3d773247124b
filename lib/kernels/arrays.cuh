// Reading and writing an Array. Whatever it stores, the arithmetic is fp32.
#pragma once

#include <initializer_list>

#include "kernels/cuda.hpp"
#include "kernels/hardware.cuh"

namespace stemloop::kernels::cuda {

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xFFFFFFFF;

constexpr __host__ __device__ unsigned pieces(unsigned total, unsigned size) {
  return (total + size - 1) / size;
}

inline __device__ float low_half(uint32_t word) { return __uint_as_float(word << 16); }
inline __device__ float high_half(uint32_t word) { return __uint_as_float(word & 0xFFFF0000); }
inline __device__ float sigmoid(float x) { return __fdividef(1, 1 + __expf(-x)); }

struct Index {
  int i0, i1, i2, column;
};

inline __device__ Index index_of(const Rows& p, unsigned row, int column) {
  const unsigned outer = row / p.sizes[2];
  return {static_cast<int>(outer / p.sizes[1]), static_cast<int>(outer % p.sizes[1]),
          static_cast<int>(row % p.sizes[2]), column};
}

inline __host__ __device__ unsigned row_count(const Rows& p) {
  return p.sizes[0] * p.sizes[1] * p.sizes[2];
}

inline __device__ int64_t offset(const Array& a, Index i) {
  return int64_t{i.i0} * a.strides[0] + int64_t{i.i1} * a.strides[1] +
         int64_t{i.i2} * a.strides[2] + int64_t{i.column} * a.strides[3];
}

inline __device__ float load(const Array& a, int64_t at) {
  return a.bf16 ? low_half(static_cast<const uint16_t*>(a.data)[at])
                : static_cast<const float*>(a.data)[at];
}

inline __device__ void store(const Array& a, int64_t at, float value) {
  if (a.bf16) {
    static_cast<uint16_t*>(a.data)[at] = static_cast<uint16_t>(pack(value, 0));
  } else {
    static_cast<float*>(a.data)[at] = value;
  }
}

struct Chunk {
  float values[kChunk];

  __device__ float& operator[](int i) { return values[i]; }
  __device__ float operator[](int i) const { return values[i]; }
};

// A chunk as it is stored. Only widen() waits for it, so a thread can have several on their way.
struct Fetched {
  uint4 low, high;
  bool packed;

  __device__ Chunk widen() const {
    const uint32_t words[kChunk] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
    Chunk chunk;
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      chunk[i] = !packed      ? __uint_as_float(words[i])
                 : i % 2 == 0 ? low_half(words[i / 2])
                              : high_half(words[i / 2]);
    }
    return chunk;
  }
};

// Whether all that a kernel moves by rows is whole, aligned chunks. Its kWhole variant then needs
// few enough instructions to keep up with memory.
inline bool is_whole(const Rows& p, std::initializer_list<Array> arrays) {
  for (const Array& array : arrays) {
    if (array.data != nullptr && !array.aligned) return false;
  }
  return p.sizes[3] % kChunk == 0;
}

// `count` is how many elements remain in the row. Beyond them, and in an absent array, are zeros.
template <bool kWhole = false>
__device__ Fetched fetch(const Array& a, Index index, int count) {
  Fetched result{{}, {}, a.bf16};
  if (a.data == nullptr || count <= 0) return result;
  const int64_t at = offset(a, index);
  if (kWhole || (a.aligned && count >= kChunk)) {
    const auto* from =
        reinterpret_cast<const uint4*>(static_cast<const char*>(a.data) + at * (a.bf16 ? 2 : 4));
    result.low = from[0];
    if (!a.bf16) result.high = from[1];
  } else {
    uint32_t w[kChunk];
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      w[i] = i < count ? __float_as_uint(load(a, at + int64_t{i} * a.strides[3])) : 0;
    }
    result = {{w[0], w[1], w[2], w[3]}, {w[4], w[5], w[6], w[7]}, false};
  }
  return result;
}

template <bool kWhole = false>
__device__ void store(const Array& a, Index index, int count, const Chunk& x) {
  if (count <= 0) return;
  const int64_t at = offset(a, index);
  if (!kWhole && (!a.aligned || count < kChunk)) {
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      if (i < count) store(a, at + int64_t{i} * a.strides[3], x[i]);
    }
  } else if (a.bf16) {
    *reinterpret_cast<uint4*>(static_cast<uint16_t*>(a.data) + at) = {
        pack(x[0], x[1]), pack(x[2], x[3]), pack(x[4], x[5]), pack(x[6], x[7])};
  } else {
    auto* to = reinterpret_cast<float4*>(static_cast<float*>(a.data) + at);
    to[0] = {x[0], x[1], x[2], x[3]};
    to[1] = {x[4], x[5], x[6], x[7]};
  }
}

}  // namespace stemloop::kernels::cuda
