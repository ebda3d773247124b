// Attention without tensor cores: a thread holds one query and its output.
#include "kernels/attention.cuh"

namespace stemloop::kernels::cuda {
namespace {

constexpr int kMostQueries = 128, kKeys = 32, kKeysAtOnce = 8;

template <int kHead>
struct Staged {
  float k[kKeys][kHead], v[kKeys][kHead];
  float bias[kMostQueries][kKeys + 1];  // Padded, so that threads read different banks.
};

template <int kHead>
__device__ void stage(const Attention& p, const AttentionTask& task, int first, Staged<kHead>& to) {
  for (int i = threadIdx.x; i < kKeys * kHead; i += blockDim.x) {
    const int key = i / kHead;
    const int channel = i % kHead;
    const int row = task.first_key + first + key;
    const bool exists = row >= 0 && row < p.length && channel < p.head_size;
    to.k[key][channel] = exists ? load(p.k, offset(p.k, task.at(row, channel))) : 0;
    to.v[key][channel] = exists ? load(p.v, offset(p.v, task.at(row, channel))) : 0;
  }
  const int key = first + threadIdx.x % kKeys;
  for (int query = threadIdx.x / kKeys; query < task.queries; query += blockDim.x / kKeys) {
    const Index index{task.bias.i0, task.bias.i1, task.bias.i2 + query, key};
    to.bias[query][key - first] = key >= task.keys ? -INFINITY
                                  : p.bias.data    ? load(p.bias, offset(p.bias, index))
                                                   : 0;
  }
}

template <int kHead>
__global__ void __launch_bounds__(kMostQueries) attend_in_fp32(Attention p, float scale) {
  const AttentionTask task(p, blockDim.x);
  Staged<kHead>& staged = *shared_memory<Staged<kHead>>();
  const int row = task.first_query + threadIdx.x;
  const int channels = row < p.length ? p.head_size : 0;
  float q[kHead];
  float out[kHead] = {};
#pragma unroll
  for (int c = 0; c < kHead; c += kChunk) {
    const Chunk chunk = fetch(p.q, task.at(row, c), channels - c).widen();
#pragma unroll
    for (int i = 0; i < kChunk; ++i) q[c + i] = chunk[i] * scale;
  }

  float highest = kLowestScore;
  float total = 0;
  for (int first = 0; first < task.keys; first += kKeys) {
    __syncthreads();
    stage(p, task, first, staged);
    __syncthreads();
    if (channels == 0) continue;
#pragma unroll 1
    for (int key = 0; key < kKeys; key += kKeysAtOnce) {
      float scores[kKeysAtOnce] = {};
      const float before = highest;
#pragma unroll
      for (int j = 0; j < kKeysAtOnce; ++j) {
#pragma unroll
        for (int c = 0; c < kHead; ++c) scores[j] += q[c] * staged.k[key + j][c];
        scores[j] += staged.bias[threadIdx.x][key + j];
        highest = fmaxf(highest, scores[j]);
      }
      const float kept = __expf(before - highest);
      total *= kept;
#pragma unroll
      for (float& value : out) value *= kept;
#pragma unroll
      for (int j = 0; j < kKeysAtOnce; ++j) {
        const float weight = __expf(scores[j] - highest);
        total += weight;
#pragma unroll
        for (int c = 0; c < kHead; ++c) out[c] += weight * staged.v[key + j][c];
      }
    }
  }

  const float share = 1 / total;
#pragma unroll
  for (int c = 0; c < kHead; c += kChunk) {
    Chunk chunk = fetch(p.gate, task.at(row, c), channels - c).widen();
#pragma unroll
    for (int i = 0; i < kChunk; ++i) {
      chunk[i] = out[c + i] * share * (p.gate.data ? sigmoid(chunk[i]) : 1);
    }
    store(p.out, task.at(row, c), channels - c, chunk);
  }
}

}  // namespace

void fp32_attention(const Attention& problem, Stream stream) {
  Attention p = problem;
  for (Array* array : {&p.q, &p.gate, &p.out}) array->aligned &= p.head_size % kChunk == 0;
  const unsigned queries = p.windowed ? kWindowQueries : kMostQueries;
  with_padded_head(p.head_size, [&](auto head) {
    constexpr int kHead = decltype(head)::value;
    const size_t unused = (kMostQueries - queries) * sizeof(Staged<kHead>::bias[0]);
    launch(attend_in_fp32<kHead>,
           {attention_blocks(p, queries), queries, sizeof(Staged<kHead>) - unused}, stream, p,
           1 / sqrtf(p.head_size));
  });
}

}  // namespace stemloop::kernels::cuda
