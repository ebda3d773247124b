// CUDA kernels on raw pointers, for the current device. They exist only in builds with
// STEMLOOP_CUDA. ops/ops.hpp says what they compute. A failed launch throws std::runtime_error.
#pragma once

#include "kernels/cpu.hpp"

struct CUstream_st;

namespace stemloop::kernels::cuda {

using Stream = CUstream_st*;

bool supports_device(int index);  // Ampere or later, which also brings bf16.

constexpr int kChunk = 8;  // The elements that a thread moves at once: 16 bytes of bf16.

// Four axes. A stride of 0 broadcasts; null data is absent.
struct Array {
  void* data = nullptr;
  bool bf16 = false;        // Otherwise fp32.
  bool aligned = false;     // Rows are contiguous and start at multiples of 16 bytes.
  int32_t strides[4] = {};  // In elements.
};

// The sizes are those of `out`, which has fewer than 2^31 chunks.
struct Rows {
  int sizes[4] = {1, 1, 1, 1};
  Array out, x, first, second;
};

void swiglu(const Rows& rows, Stream stream);      // out = silu(x) * first
void gate(const Rows& rows, Stream stream);        // out = x * sigmoid(first)
void accumulate(const Rows& rows, Stream stream);  // out += x * first, which may be absent

// `first` and `count` are [sizes[0], sizes[2]], and select rows of x.
void rectified_mean(const Rows& rows, const int64_t* first, const int64_t* count, Stream stream);

// out = normalised x * first + second, of which either may be absent.
constexpr int kWidestNorm = 1024 * kChunk;
struct Norm {
  float epsilon = 0;
  bool centres = true;  // False for RMSNorm.
};
void norm(const Rows& rows, Norm norm, Stream stream);

// The two ends of a triangle update, whose products need each channel as a matrix. The array named
// is passed with its last two axes exchanged, and is transposed in shared memory.
constexpr int kWidestTransposed = 32 * kChunk;
void gate_to_channels(const Rows& rows, Stream stream);               // `out`
void norm_from_channels(const Rows& rows, Norm norm, Stream stream);  // `x`

constexpr int kLargestHead = 64;
constexpr int kWindowQueries = 32, kWindowKeys = 128;
struct Attention {
  int batch = 1, groups = 1, length = 0, heads = 1, head_size = 0;
  bool windowed = false;
  Array out, q, k, v, gate;  // [batch, groups, length, heads * head size]
  Array bias;                // [batch, heads, length, length] or [batch * windows, heads, 32, 128]
};

// Every array suits tensor cores, and heads are whole chunks.
inline bool suits_tensor_cores(const Array& array) {
  constexpr int32_t kLongestStride = 1 << 23;  // Offsets within a tile then fit in 32 bits.
  return array.data == nullptr ||
         (array.bf16 && array.aligned && array.strides[2] <= kLongestStride);
}
void tensor_core_attention(const Attention& problem, Stream stream);
void fp32_attention(const Attention& problem, Stream stream);  // Takes any arrays.

void smooth_lddt(const LddtProblem& problem, Stream stream);

// LayerNorm for training, with a few threads for each row. libtorch gives every row a whole thread
// block, most of which idles on the 8 to 128 channels of pair and atom activations.
constexpr int64_t kWidestTrainingNorm = 256;
constexpr int64_t kTrainingNormBlocks = 1024;

struct TrainingNorm {
  int64_t rows = 0, width = 0;
  float epsilon = 0;
  Array x, y;                     // Contiguous. The backward pass reads y's gradient from `y`.
  const float* weight = nullptr;  // Either may be null.
  const float* bias = nullptr;
};

void norm_forward(const TrainingNorm& problem, Stream stream);

// `partial_sums` is [blocks, 2, width]: summed over blocks, the weight's and bias's gradients.
void norm_backward(const TrainingNorm& problem, const Array& x_gradient, float* partial_sums,
                   Stream stream);

}  // namespace stemloop::kernels::cuda
