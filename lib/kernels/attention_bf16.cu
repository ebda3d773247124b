// Attention on tensor cores. A warp owns kTiles tiles of 16 queries. While it works on 64 keys, the
// next 64 are copied into shared memory. Lane 4r + c holds rows r and r + 8 of every 16 x 8 matrix,
// and of those the columns 2c and 2c + 1.
#include "kernels/attention.cuh"

namespace stemloop::kernels::cuda {
namespace {

constexpr int kKeys = 64;
constexpr float kLog2E = 1.44269504F;
constexpr uint32_t kTwoOnes = 0x3F803F80;

using Bf16 = uint16_t;

// Rows are an odd number of chunks apart, so that the eight of a matrix lie in different banks.
template <int kHead, int kQueries>
struct Staged {
  Bf16 k[2][kKeys][kHead + kChunk], v[2][kKeys][kHead + kChunk];
  Bf16 bias[2][kQueries][kKeys + kChunk];
};

__device__ Bf16* address(const Array& a, Index index) {
  return static_cast<Bf16*>(a.data) + offset(a, index);
}

// Calls copy(row, column) for this thread's chunks of a tile.
template <int kThreads, int kRows, int kChunks, typename Copy>
__device__ void for_chunks(Copy copy) {
  static_assert(kRows * kChunks % kThreads == 0);
#pragma unroll
  for (int pass = 0; pass < kRows * kChunks / kThreads; ++pass) {
    // Where threads divide evenly among rows, this tells the compiler that a column stays fixed.
    const unsigned task = threadIdx.x + (kThreads % kChunks == 0 ? 0 : pass * kThreads);
    copy(task / kChunks + (kThreads % kChunks == 0 ? pass * kThreads / kChunks : 0),
         task % kChunks * kChunk);
  }
}

// Rows [first_row, first_row + kRows) of `from`, with zeros outside its `rows` and `columns`.
template <int kThreads, int kRows, int kPitch>
__device__ void start_tile(Bf16 (&to)[kRows][kPitch], const Bf16* from, int stride, int first_row,
                           int rows, int columns) {
  constexpr int kChunks = kPitch / kChunk - 1;
  const auto source = [&](int row, int column) {
    return from + int64_t{first_row} * stride + static_cast<unsigned>(row * stride + column);
  };
  if (first_row >= 0 && first_row + kRows <= rows && columns >= kChunks * kChunk) {
    for_chunks<kThreads, kRows, kChunks>([&](int row, int column) {
      start_copy(&to[row][column], source(row, column), kChunk * sizeof(Bf16));
    });
    return;
  }
  for_chunks<kThreads, kRows, kChunks>([&](int row, int column) {
    const bool exists = first_row + row >= 0 && first_row + row < rows && column < columns;
    start_copy(&to[row][column], exists ? source(row, column) : from,
               exists ? min(columns - column, kChunk) * sizeof(Bf16) : 0);
  });
}

template <int kHead, int kTiles>
class Queries {
 public:
  // `first` is the warp's first query within the block.
  __device__ Queries(const Attention& p, const AttentionTask& task, int first) : first_(first) {
#pragma unroll
    for (int t = 0; t < kTiles; ++t) {
      highest_[t][0] = highest_[t][1] = kLowestScore;
#pragma unroll
      for (int m = 0; m < kHead / 4; ++m) {
        const int query = row(t, m % 2);
        const int channel = column(m / 2);
        q_[t][m / 4][m % 4] = query < task.queries && channel < p.head_size
                                  ? word(p.q, task.at(task.first_query + query, channel))
                                  : 0;
      }
    }
  }

  // scores = q k^T * scale + bias
  template <typename Keys, typename Bias>
  __device__ void score(const Keys& k, const Bias& bias, float scale) {
#pragma unroll
    for (int n = 0; n < kKeys / 8; n += 2) {
      float products[kTiles][2][4] = {};
#pragma unroll
      for (int c = 0; c < kHead / 16; ++c) {
        uint32_t m[4];
        load_matrices(m, &k[8 * n + lane() / 16 * 8 + lane() % 8][16 * c + lane() / 8 % 2 * 8]);
#pragma unroll
        for (int t = 0; t < kTiles; ++t) {
          multiply_add(products[t][0], q_[t][c], m[0], m[1]);
          multiply_add(products[t][1], q_[t][c], m[2], m[3]);
        }
      }
#pragma unroll
      for (int t = 0; t < kTiles; ++t) {
        uint32_t m[4];
        load_matrices(m, &bias[first_ + 16 * t + lane() % 16][8 * (n + lane() / 16)]);
#pragma unroll
        for (int i = 0; i < 8; ++i) {
          scores_[t][n + i / 4][i % 4] = products[t][i / 4][i % 4] * scale +
                                         (i % 2 == 0 ? low_half(m[i / 2]) : high_half(m[i / 2]));
        }
      }
    }
  }

  __device__ void mask_from(int key) {
#pragma unroll
    for (int t = 0; t < kTiles; ++t) {
#pragma unroll
      for (int i = 0; i < kKeys / 2; ++i) {
        if (column(i / 4) + i % 2 >= key) scores_[t][i / 4][i % 4] = -INFINITY;
      }
    }
  }

  // Moves the running maximum, and what has been summed under the old one.
  __device__ void rescale() {
#pragma unroll
    for (int t = 0; t < kTiles; ++t) {
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        float top = kLowestScore;
#pragma unroll
        for (int i = 0; i < kKeys / 4; ++i) top = fmaxf(top, scores_[t][i / 2][2 * half + i % 2]);
        top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, 1));
        top = fmaxf(top, __shfl_xor_sync(kAllLanes, top, 2));
        top = fmaxf(top * kLog2E, highest_[t][half]);
        const float kept = power_of_two(highest_[t][half] - top);
        highest_[t][half] = top;
        totals_[t][2 * half] *= kept;
#pragma unroll
        for (int i = 0; i < kHead / 4; ++i) out_[t][i / 2][2 * half + i % 2] *= kept;
      }
    }
  }

  // The product with ones sums the very weights that were applied, and spares the other units.
  template <typename Values>
  __device__ void add_values(const Values& v) {
#pragma unroll
    for (int n = 0; n < kKeys / 8; n += 2) {
      uint32_t weights[kTiles][4];
#pragma unroll
      for (int t = 0; t < kTiles; ++t) {
#pragma unroll
        for (int m = 0; m < 4; ++m) {
          const float* pair = &scores_[t][n + m / 2][m % 2 * 2];
          weights[t][m] = pack(power_of_two(pair[0] * kLog2E - highest_[t][m % 2]),
                               power_of_two(pair[1] * kLog2E - highest_[t][m % 2]));
        }
        multiply_add(totals_[t], weights[t], kTwoOnes, kTwoOnes);
      }
#pragma unroll
      for (int c = 0; c < kHead / 8; c += 2) {
        uint32_t m[4];
        load_transposed_matrices(m, &v[8 * n + lane() % 16][8 * (c + lane() / 16)]);
#pragma unroll
        for (int t = 0; t < kTiles; ++t) {
          multiply_add(out_[t][c], weights[t], m[0], m[1]);
          multiply_add(out_[t][c + 1], weights[t], m[2], m[3]);
        }
      }
    }
  }

  __device__ void write(const Attention& p, const AttentionTask& task) const {
#pragma unroll
    for (int i = 0; i < 2 * kTiles; ++i) {
      const int t = i / 2;
      const int half = i % 2;
      if (row(t, half) >= task.queries) continue;
      const Index index = task.at(task.first_query + row(t, half), column(0));
      const float share = 1 / totals_[t][2 * half];
      uint32_t logits[kHead / 8] = {};
#pragma unroll
      for (int c = 0; c < kHead / 8; ++c) {
        if (p.gate.data && 8 * c < p.head_size) logits[c] = (&word(p.gate, index))[4 * c];
      }
#pragma unroll
      for (int c = 0; c < kHead / 8; ++c) {
        if (8 * c >= p.head_size) break;
        const float low = p.gate.data ? share * sigmoid(low_half(logits[c])) : share;
        const float high = p.gate.data ? share * sigmoid(high_half(logits[c])) : share;
        (&word(p.out, index))[4 * c] =
            pack(out_[t][c][2 * half] * low, out_[t][c][2 * half + 1] * high);
      }
    }
  }

 private:
  static __device__ int lane() { return threadIdx.x % kWarp; }
  static __device__ int column(int matrix) { return 8 * matrix + lane() % 4 * 2; }
  __device__ int row(int tile, int half) const {
    return first_ + 16 * tile + 8 * half + lane() / 4;
  }

  static __device__ uint32_t& word(const Array& a, Index index) {
    return *reinterpret_cast<uint32_t*>(address(a, index));
  }

  int first_;
  uint32_t q_[kTiles][kHead / 16][4];
  float scores_[kTiles][kKeys / 8][4];
  float highest_[kTiles][2];  // In powers of two.
  float totals_[kTiles][4] = {};
  float out_[kTiles][kHead / 8][4] = {};
};

template <int kHead, int kWarps, int kTiles>
__global__ void __launch_bounds__(kWarps* kWarp, 3) attend(Attention p, float scale) {
  constexpr int kThreads = kWarps * kWarp, kQueries = 16 * kTiles * kWarps;
  auto& staged = *shared_memory<Staged<kHead, kQueries>>();
  const AttentionTask task(p, kQueries);
  const bool biased = p.bias.data != nullptr;
  const Bf16* k = address(p.k, task.origin);
  const Bf16* v = address(p.v, task.origin);
  const Bf16* bias = biased ? address(p.bias, task.bias) : k;
  const auto start = [&](int first, int side) {
    const int row = task.first_key + first;
    start_tile<kThreads>(staged.k[side], k, p.k.strides[2], row, p.length, p.head_size);
    start_tile<kThreads>(staged.v[side], v, p.v.strides[2], row, p.length, p.head_size);
    // An absent bias is zeros, written once to each side.
    if (biased || first <= kKeys) {
      start_tile<kThreads>(staged.bias[side], bias + first, p.bias.strides[2], 0,
                           biased ? task.queries : 0, task.keys - first);
    }
  };

  start(0, 0);
  const int first_query = threadIdx.x / kWarp * 16 * kTiles;
  Queries<kHead, kTiles> queries(p, task, first_query);
  for (int first = 0, side = 0; first < task.keys; first += kKeys, side ^= 1) {
    // After the barrier this side is complete, and no warp still reads the other.
    finish_copies();
    __syncthreads();
    if (first + kKeys < task.keys) start(first + kKeys, side ^ 1);
    if (first_query >= task.queries) continue;
    queries.score(staged.k[side], staged.bias[side], scale);
    if (first + kKeys > task.keys) queries.mask_from(task.keys - first);
    queries.rescale();
    queries.add_values(staged.v[side]);
  }
  queries.write(p, task);
}

template <int kHead, int kWarps, int kTiles>
void launch_attention(const Attention& p, Stream stream) {
  constexpr int kQueries = 16 * kTiles * kWarps;
  launch(attend<kHead, kWarps, kTiles>,
         {attention_blocks(p, kQueries), kWarps * kWarp, sizeof(Staged<kHead, kQueries>)}, stream,
         p, 1 / sqrtf(p.head_size));
}

}  // namespace

void tensor_core_attention(const Attention& p, Stream stream) {
  with_padded_head(p.head_size, [&](auto head) {
    constexpr int kHead = decltype(head)::value;
    if (p.windowed) return launch_attention<kHead, kWindowQueries / 16, 1>(p, stream);
    // Two tiles halve the reads of keys and values, if there are registers and blocks to spare.
    // The thresholds are powers of two because ops::Variant tells sizes apart by those.
    if constexpr (kHead <= 32) {
      if (p.length >= 128 && p.groups >= 8) return launch_attention<kHead, 4, 2>(p, stream);
    }
    return launch_attention<kHead, 4, 1>(p, stream);
  });
}

}  // namespace stemloop::kernels::cuda
