// Operations that only select or schedule rows.
#include <ATen/Parallel.h>

#include <algorithm>
#include <utility>

#include "ops/ops.hpp"

namespace stemloop::ops {
namespace {

constexpr int64_t kPositionsPerThread = 768;  // A transition's hidden layer then fits in L2.
constexpr int64_t kPositionsPerGpu = 1 << 20;

}  // namespace

int64_t positions_per_piece(at::Device device) {
  return device.is_cpu() ? kPositionsPerThread * at::get_num_threads() : kPositionsPerGpu;
}

int64_t rows_per_piece(const Tensor& x, int64_t fewest_rows) {
  const int64_t rows = x.size(1);
  if (at::GradMode::is_enabled()) return rows;
  const int64_t budget = positions_per_piece(x.device());
  const int64_t most = std::max<int64_t>(1, budget / (x.size(0) * x.size(2)));
  if (most < fewest_rows) return std::min(fewest_rows, rows);
  const int64_t pieces = (rows + most - 1) / most;
  return (rows + pieces - 1) / pieces;
}

Tensor accumulate_rows(Tensor stream, const RowFunction& update, const Tensor& scale,
                       int64_t fewest_rows) {
  const int64_t step = rows_per_piece(stream, fewest_rows);
  if (step == stream.size(1)) {
    const Tensor whole = update(stream, 0);
    return accumulate(std::move(stream), whole, scale);
  }
  const bool varies = scale.defined() && scale.size(1) > 1;
  for (int64_t first = 0; first < stream.size(1); first += step) {
    const Tensor rows = stream.slice(1, first, first + step);
    accumulate(rows, update(rows, first), varies ? same_rows(scale, rows, first) : scale);
  }
  return stream;
}

Tensor same_rows(const Tensor& other, const Tensor& rows, int64_t first_row) {
  // A slice of everything would still cost a copy in the backward pass.
  return rows.size(1) == other.size(1) ? other : other.narrow(1, first_row, rows.size(1));
}

Tensor map_rows(const Tensor& x, const RowFunction& function) {
  const int64_t step = rows_per_piece(x);
  if (step == x.size(1)) return function(x, 0);
  Tensor result;
  for (int64_t first = 0; first < x.size(1); first += step) {
    const Tensor piece = function(x.slice(1, first, first + step), first);
    if (!result.defined()) {
      result = at::empty({x.size(0), x.size(1), piece.size(2), piece.size(3)}, piece.options());
    }
    result.slice(1, first, first + step).copy_(piece);
  }
  return result;
}

Tensor take_rows(const Tensor& x, const Tensor& index) {
  if (x.size(0) == 1) return x.index_select(2, index[0]);  // Copies whole rows: faster on a CPU.
  return x.gather(2, index.unsqueeze(1).unsqueeze(-1).expand({-1, x.size(1), -1, x.size(3)}));
}

Tensor window_keys(const Tensor& x) {
  constexpr int64_t kMargin = (kWindowKeys - kWindowQueries) / 2;
  return at::constant_pad_nd(x, {0, 0, kMargin, kMargin})
      .unfold(-2, kWindowKeys, kWindowQueries)
      .transpose(-1, -2);
}

}  // namespace stemloop::ops
