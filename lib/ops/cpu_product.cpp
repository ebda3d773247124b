#include <algorithm>

#include "ops/cpu.hpp"
#include "ops/cpu_views.hpp"

namespace stemloop::ops {
namespace {

using kernels::ProductProblem;

constexpr int64_t kTasksPerThread = 4;

kernels::Strided strided(const Tensor& m) {
  TORCH_CHECK(m.dim() == 2 && m.scalar_type() == at::kFloat);
  // An axis of one element may claim any stride.
  const int64_t column_stride = m.size(1) == 1 ? 1 : m.stride(1);
  const int64_t row_stride = m.size(0) == 1 && column_stride != 1 ? 1 : m.stride(0);
  TORCH_CHECK(column_stride == 1 || row_stride == 1);
  return {m.data_ptr<float>(), row_stride, column_stride};
}

int64_t pieces_of(int64_t size, int64_t piece) { return (size + piece - 1) / piece; }

Tensor packed(const kernels::CpuKernels& kernels, const Tensor& m) {
  const int64_t panels = pieces_of(m.size(0), kernels.panel);
  Tensor out = at::empty({panels * kernels.panel * m.size(1)}, at::kFloat);
  const kernels::PackProblem problem{m.size(0), m.size(1), strided(m), out.data_ptr<float>()};
  at::parallel_for(0, panels * problem.pieces(), 16,
                   [&](int64_t begin, int64_t end) { kernels.pack(problem, begin, end); });
  return out;
}

void run_product(const kernels::CpuKernels& kernels, ProductProblem problem) {
  const int64_t wanted = pieces_of(kTasksPerThread * at::get_num_threads(), problem.blocks());
  const int64_t chunks = std::max(pieces_of(problem.columns, ProductProblem::kWidestChunk), wanted);
  problem.chunk = pieces_of(pieces_of(problem.columns, chunks), kernels.panel) * kernels.panel;
  run_with_scratch(kernels.product, problem,
                   problem.blocks() * pieces_of(problem.columns, problem.chunk),
                   ProductProblem::kScratchFloats);
}

}  // namespace

void CpuOps::multiply(const Tensor& out, const Tensor& left, const std::vector<Tensor>& rights,
                      const Tensor& bias, bool adds) const {
  const int64_t rows = left.size(0);
  const int64_t depth = left.size(1);
  const int64_t columns = out.size(1);
  const kernels::Strided result = strided(out);
  TORCH_CHECK(out.size(0) == rows && result.column_stride == 1 && depth > 0);
  if (out.numel() == 0) return;
  // Packing the left side instead costs a transposition of the result too. The right side counts
  // double, since weights come from memory and activations from the cache.
  const bool swaps = rows * (depth + columns) < 2 * columns * depth && columns > 1 && rows > 1;
  const Tensor packed_left = swaps ? packed(kernels_, left) : Tensor();
  int64_t first = 0;
  for (const Tensor& right : rights) {
    TORCH_CHECK(right.size(1) == depth && first + right.size(0) <= columns);
    const Tensor panels = swaps ? packed_left : packed(kernels_, right);
    run_product(kernels_, {.rows = swaps ? right.size(0) : rows,
                           .columns = swaps ? rows : right.size(0),
                           .depth = depth,
                           .direct = strided(swaps ? right : left),
                           .panels = panels.data_ptr<float>(),
                           .out = {result.data + first, swaps ? 1 : result.row_stride,
                                   swaps ? result.row_stride : 1},
                           .bias = bias.defined() ? bias.const_data_ptr<float>() + first : nullptr,
                           .adds = adds});
    first += right.size(0);
  }
}

Tensor CpuOps::linear(const Tensor& x, const std::vector<Tensor>& weights,
                      const Tensor& bias) const {
  std::vector<int64_t> shape = x.sizes().vec();
  shape.back() = 0;
  for (const Tensor& weight : weights) shape.back() += weight.size(0);
  Tensor out = at::empty(shape, at::kFloat);
  multiply(as_matrix(out), as_matrix(x), weights, bias);
  return out;
}

Tensor as_matrix(const Tensor& x) { return with_rows(x.reshape({-1, x.size(-1)})); }

}  // namespace stemloop::ops
