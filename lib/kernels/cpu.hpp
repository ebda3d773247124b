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

struct RunProblem {
  Shape shape;  // Of `out`: [batch, samples, runs, width].
  View out, x;
  const int64_t* first = nullptr;  // [batch, runs]
  const int64_t* count = nullptr;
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

  const char* name;
  int64_t lanes;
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
};

// One source, built for each instruction set. These are the ones this CPU can run, fastest first.
const std::vector<const CpuKernels*>& supported_kernels();

}  // namespace stemloop::kernels
