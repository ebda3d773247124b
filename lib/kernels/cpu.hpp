// Fused CPU kernels on raw pointers. Each does the tasks [begin, end) on the calling thread, with
// fp32 arithmetic whatever the storage. ops/ops.hpp says what they compute.
#pragma once

#include <cstdint>
#include <vector>

namespace stemloop::kernels {

// A four-axis array whose last axis is contiguous. A stride of 0 broadcasts; null data is absent.
struct View {
  void* data = nullptr;
  bool bf16 = false;                              // Otherwise fp32.
  int64_t stride0 = 0, stride1 = 0, stride2 = 0;  // In elements.
};

struct Shape {
  int64_t size0 = 1, size1 = 1, size2 = 1, width = 0;
};

// A task is one row of `out`.
struct RowProblem {
  Shape shape;
  View out, x, first, second;
  float epsilon = 0;
};

// The backward pass of a kernel of two inputs. A task is one row.
struct RowPairProblem {
  Shape shape;
  View incoming, x, first;
  View x_gradient, first_gradient;
};

struct RunProblem {
  Shape shape;  // Of `out`: [batch, samples, runs, width].
  View out, x;
  const int64_t* first = nullptr;  // [batch, runs]
  const int64_t* count = nullptr;
  View x_gradient;  // The backward pass writes the runs' rows, and reads the gradient from `out`.
};

// fp32. One of the strides is 1.
struct Strided {
  float* data = nullptr;
  int64_t row_stride = 0, column_stride = 0;
};

// `from`, [rows, depth], as [panel, depth, row in panel]. A task is a piece of one panel's depth.
struct PackProblem {
  static constexpr int64_t kPiece = 64;
  int64_t rows = 0, depth = 0;
  Strided from;
  float* panels = nullptr;

  [[nodiscard]] int64_t pieces() const { return (depth + kPiece - 1) / kPiece; }
};

// out[i, j] = sum over k of direct[i, k] packed[j, k]. A task is kRows rows of one chunk of
// columns.
struct ProductProblem {
  static constexpr int64_t kRows = 48, kDepth = 768, kWidestChunk = 384;
  static constexpr int64_t kScratchFloats = kRows * (kDepth + kWidestChunk + 16);
  int64_t rows = 0, columns = 0, depth = 0;
  Strided direct;
  float* panels = nullptr;
  Strided out;
  const float* bias = nullptr;  // Along out's contiguous axis; may be null.
  bool adds = false;            // To what `out` holds.
  int64_t chunk = 0;            // Whole panels.

  [[nodiscard]] int64_t blocks() const { return (rows + kRows - 1) / kRows; }
};

// A task is one head of one window of one group. Without windows there is a single one.
struct AttentionProblem {
  int64_t batch = 1, groups = 1, length = 0, heads = 1, head_size = 0;
  int64_t queries = 0, keys = 0;  // Per window; the keys are centred on the queries.
  View out, q, k, v, gate;
  View bias;  // [batch * windows, heads, queries, keys]

  [[nodiscard]] int64_t tasks() const { return batch * groups * (length / queries) * heads; }
  [[nodiscard]] int64_t scratch_floats() const { return (2 * head_size + 48) * (keys + 64); }
};

// A task is one head of one split of the groups. The gradients start at zero, and are fp32.
struct AttentionGradientProblem {
  static constexpr int64_t kBlock = 32;  // Queries.
  AttentionProblem forward;              // Without a gate. Its `out` holds the incoming gradient.
  int64_t splits = 1;
  View q, k, v;
  View bias;  // [splits * batch * windows, heads, queries, keys], or absent

  [[nodiscard]] int64_t tasks() const { return forward.batch * splits * forward.heads; }
  [[nodiscard]] int64_t scratch_floats() const {
    return (5 * (forward.head_size + 16) + 2 * kBlock) * (forward.keys + 64);
  }
};

// out[i, j] = sum over k of a[i, k] b[j, k]. A task is a block of pairs in one vector of channels.
struct TriangleProblem {
  static constexpr int64_t kBlock = 48, kDepth = 64;
  static constexpr int64_t kScratchFloats = (kBlock + 2 * kDepth) * kBlock * 16;
  Shape shape;  // Of `out`.
  int64_t depth = 0;
  View out, a, b;
};

// A task is one atom of one sample. Arrays are contiguous fp32, with the axes apart.
struct LddtProblem {
  int64_t batch = 1, samples = 1, atoms = 0;
  const float* x = nullptr;       // [batch, samples, 3, atoms]
  const float* truth = nullptr;   // [batch, 3, atoms]
  const float* radius = nullptr;  // [batch, atoms]
  float* out = nullptr;  // [batch, samples, atoms, 5]: the row's score and count, then the gradient
};

struct CpuKernels {
  using Rows = void (*)(const RowProblem&, int64_t begin, int64_t end);
  using RowPairs = void (*)(const RowPairProblem&, int64_t begin, int64_t end);

  const char* name;
  int64_t lanes;
  int64_t panel;    // Rows in a packed panel.
  Rows layer_norm;  // first: scale, second: shift
  Rows rms_norm;    // first: scale
  Rows swiglu;      // silu(x) * first
  Rows gate;        // x * sigmoid(first)
  Rows accumulate;  // out += x * first
  void (*rectified_mean)(const RunProblem&, int64_t begin, int64_t end);
  // Scratch is aligned to 64 bytes.
  void (*attention)(const AttentionProblem&, int64_t begin, int64_t end, float* scratch);
  void (*triangle_product)(const TriangleProblem&, int64_t begin, int64_t end, float* scratch);
  void (*smooth_lddt)(const LddtProblem&, int64_t begin, int64_t end);
  void (*pack)(const PackProblem&, int64_t begin, int64_t end);
  void (*product)(const ProductProblem&, int64_t begin, int64_t end, float* scratch);

  RowPairs swiglu_gradient, gate_gradient;
  void (*rectified_mean_gradient)(const RunProblem&, int64_t begin, int64_t end);
  void (*attention_gradient)(const AttentionGradientProblem&, int64_t begin, int64_t end,
                             float* scratch);
};

// One source, built for each instruction set. These are the ones this CPU can run, fastest first.
const std::vector<const CpuKernels*>& supported_kernels();

}  // namespace stemloop::kernels
