// The operations that dominate the time. Each runs a fused kernel where one applies, and otherwise
// its definition in ops/reference.hpp.
#pragma once

#include <functional>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::ops {

// x W^T + b in `dtype`, for several W side by side. In fp32 on a CPU the weights are read where
// they lie. Otherwise they are joined and cast once, and without gradients also packed for oneDNN.
class Projection {
 public:
  Projection() = default;
  // Each [out, in], of any dtype; [all outs] or undefined.
  Projection(std::vector<Tensor> weights, const Tensor& bias, at::ScalarType dtype);

  Tensor operator()(const Tensor& x) const;
  [[nodiscard]] const std::vector<Tensor>& weights() const { return weights_; }
  [[nodiscard]] const Tensor& bias() const { return bias_; }

 private:
  std::vector<Tensor> weights_;
  Tensor bias_;
  at::ScalarType dtype_ = at::kFloat;
  bool own_kernel_ = false;
};

// Over the last axis, computed in fp32. Weight and bias may be undefined.
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                  double epsilon = 1e-5);
Tensor rms_norm(const Tensor& x, const Tensor& weight, at::ScalarType out, double epsilon);

// layer_norm(x) * scale + shift, in scale's dtype. x is [batch, samples, rows, c]; scale and shift
// may have 1 for samples.
Tensor adaptive_norm(const Tensor& x, const Tensor& scale, const Tensor& shift);

// silu(a) * b, where a and b are the two halves of the last axis.
Tensor swiglu(const Tensor& ab);

// x * sigmoid(logits).
Tensor gate(const Tensor& x, const Tensor& logits);

// stream + update * scale, in fp32. Scale may be undefined, or broadcast as in adaptive_norm.
// Without gradients this overwrites `stream`, so move in a tensor that nothing else reads.
Tensor accumulate(Tensor stream, const Tensor& update, const Tensor& scale = {});

// accumulate() for an update of [batch, rows, columns, c] in which each row depends on itself
// alone. Without gradients it takes a few rows at a time, so intermediates stay small and in cache.
using RowFunction = std::function<Tensor(const Tensor& rows, int64_t first_row)>;
Tensor accumulate_rows(Tensor stream, const RowFunction& update, const Tensor& scale = {},
                       int64_t fewest_rows = 1);

// A piece of fewer rows would read triangle_product()'s right factor too often.
constexpr int64_t kTriangleRows = 48;

// How many rows of x the functions above and below take at a time.
int64_t rows_per_piece(const Tensor& x, int64_t fewest_rows = 1);
int64_t positions_per_piece(at::Device device);

// The rows of `other` that go with a piece given to a RowFunction.
Tensor same_rows(const Tensor& other, const Tensor& rows, int64_t first_row);

// function(x), in pieces like accumulate_rows().
Tensor map_rows(const Tensor& x, const RowFunction& function);

// x[b, s, index[b, m]]: [batch, samples, rows, c] to [batch, samples, m, c].
Tensor take_rows(const Tensor& x, const Tensor& index);

// The mean of relu(x) over runs of rows, in fp32: [batch, samples, rows, c] to [.., runs, c].
struct Runs {
  Tensor first, count;  // [batch, runs]
  int64_t longest = 1;
};
Tensor rectified_mean(const Tensor& x, const Runs& runs);

struct AttentionInputs {
  Tensor q, k, v;  // [batch, groups, length, heads * head size]; any strides but the last
  Tensor gate;     // Logits shaped like q, or undefined.
  Tensor bias;     // Shared by the groups, or undefined; its shape is given below.
  int64_t heads = 1;
};

// softmax(q k^T / sqrt(head size) + bias) v * sigmoid(gate). Bias: [batch, heads, length, length].
Tensor attention(const AttentionInputs& inputs);

// AF3 Algorithm 7: window w has queries [32w, 32w + 32) and keys [32w - 48, 32w + 80). Length is a
// multiple of 32. Bias: [batch, windows, heads, 32, 128]; it must mask keys beyond either end.
constexpr int64_t kWindowQueries = 32, kWindowKeys = 128;
Tensor window_attention(const AttentionInputs& inputs);

// Each window's keys, zero beyond the ends: [..., length, c] to [..., windows, 128, c].
Tensor window_keys(const Tensor& x);

// One side of AF3 Algorithm 12: gate() of the two halves of project(z), [batch, rows, n, c].
Tensor triangle_factor(const Tensor& z, const RowFunction& project);

// out[i, j] = sum over k of left[i, k] right[j, k], for each channel.
Tensor triangle_product(const Tensor& left, const Tensor& right);

// AF3 Algorithm 27: smooth lDDT, [batch, samples], of x [batch, samples, atoms, 3] against truth
// [batch, atoms, 3]. Row atom i counts the resolved atoms within radius[i]; 0 marks it unresolved.
Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius);

}  // namespace stemloop::ops
