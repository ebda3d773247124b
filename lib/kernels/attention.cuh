// What the attention kernels share. A block takes some queries of one head of one group through
// all their keys, with a running softmax, so no score reaches global memory.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/arrays.cuh"

namespace stemloop::kernels::cuda {

// Finite, so that keys whose bias is -infinity get a weight of 0, not NaN.
constexpr float kLowestScore = -1e30F;

inline unsigned attention_blocks(const Attention& p, int queries) {
  return p.batch * p.groups * p.heads * pieces(p.length, queries);
}

// Neighbouring blocks share keys and values, and all groups the bias, so L2 serves most reads.
struct AttentionTask {
  __device__ AttentionTask(const Attention& p, int queries_per_block) {
    const unsigned tiles = pieces(p.length, queries_per_block);
    const int tile = blockIdx.x % tiles;
    const int head = blockIdx.x / tiles % p.heads;
    const int sequence = blockIdx.x / tiles / p.heads;
    const int batch = sequence / p.groups;
    origin = {batch, sequence % p.groups, 0, head * p.head_size};
    first_query = tile * queries_per_block;
    queries = min(queries_per_block, p.length - first_query);
    first_key = p.windowed ? first_query - (kWindowKeys - kWindowQueries) / 2 : 0;
    keys = p.windowed ? kWindowKeys : p.length;
    bias = p.windowed ? Index{static_cast<int>(batch * tiles + tile), head, 0, 0}
                      : Index{batch, head, first_query, 0};
  }

  __device__ Index at(int row, int channel) const {
    return {origin.i0, origin.i1, row, origin.column + channel};
  }

  Index origin, bias;
  int first_query, queries;
  int first_key, keys;  // A window's keys beyond either end of the sequence are zeros.
};

// Calls `function` with the head size, rounded up to a multiple of 16, as a constant.
template <typename Function>
void with_padded_head(int head_size, Function function) {
  if (head_size <= 16) return function(std::integral_constant<int, 16>());
  if (head_size <= 32) return function(std::integral_constant<int, 32>());
  if (head_size <= 48) return function(std::integral_constant<int, 48>());
  return function(std::integral_constant<int, kLargestHead>());
}

}  // namespace stemloop::kernels::cuda
