#include "ops/checked_kernels.hpp"

#include <algorithm>

namespace stemloop::ops {
namespace {

constexpr int64_t kSampleElements = 1 << 20;
constexpr int64_t kSampleRows = 96, kSampleWindows = 16;
constexpr int64_t kWindowReach = 2;  // The neighbours on each side that supply a window's keys.

const KernelSet& definitions() {
  static const KernelSet base;
  return base;
}

Tensor widened(const Tensor& x) { return x.defined() ? x.to(at::kFloat) : x; }

// A view of about `count` evenly spaced entries, with the last, where tiles are cut short. An odd
// step visits every place within a tile.
Tensor thinned(const Tensor& x, int64_t axis, int64_t count) {
  if (!x.defined() || x.size(axis) <= count) return x;
  const int64_t last = x.size(axis) - 1;
  const int64_t step = count <= 2 ? last : last / (count - 1) | 1;
  return x.slice(axis, last % step, last + 1, step);
}

// Views of the same whole rows of a tensor, and of others that broadcast against it.
class RowSample {
 public:
  explicit RowSample(const Tensor& x) {
    int64_t room = kSampleElements;
    int64_t inner = x.numel();
    for (int64_t axis = 0; axis + 1 < x.dim(); ++axis) {
      const int64_t size = std::max<int64_t>(1, x.size(axis));
      inner /= size;
      counts_.push_back(std::min(size, std::max<int64_t>(2, room / std::max<int64_t>(1, inner))));
      room /= counts_.back();
    }
  }

  Tensor operator()(Tensor x) const {
    for (int64_t back = 2; x.defined() && back <= x.dim(); ++back) {
      x = thinned(x, -back, counts_.at(counts_.size() + 1 - back));
    }
    return x;
  }

  [[nodiscard]] Tensor wide(const Tensor& x) const { return widened((*this)(x)); }

 private:
  std::vector<int64_t> counts_;
};

// The first and last batch entries and groups.
Tensor corners(const Tensor& x) { return thinned(thinned(x, 0, 2), 1, 2); }

Variant attention_variant(const AttentionInputs& in) {
  return variant_of({in.heads, in.q.size(-1)}, {in.q, in.k, in.v, in.gate, in.bias});
}

// Attention's definition rounds the bias to the queries' type.
Tensor rounded_bias(const Tensor& bias, const AttentionInputs& in) {
  return bias.defined() ? widened(bias.to(in.q.scalar_type())).contiguous() : bias;
}

Trial try_attention(const Tensor& out, const AttentionInputs& in) {
  const auto queries = [](const Tensor& x) { return thinned(corners(x), 2, kSampleRows); };
  const AttentionInputs sample{widened(queries(in.q)),
                               widened(corners(in.k)),
                               widened(corners(in.v)),
                               widened(queries(in.gate)),
                               rounded_bias(thinned(thinned(in.bias, 0, 2), 2, kSampleRows), in),
                               in.heads};
  return {sample.v, {queries(out)}, {definitions().attention(sample)}};
}

// The windows at both ends. Those beside a cut have lost keys, and are not compared.
Trial try_window_attention(const Tensor& out, const AttentionInputs& in) {
  const int64_t windows = in.q.size(2) / kWindowQueries;
  const int64_t count = std::min(windows, kSampleWindows);
  Trial trial;
  for (const int64_t first : {int64_t{0}, windows - count}) {
    const auto cut = [&](const Tensor& x) {
      return x.defined() ? corners(x).narrow(2, first * kWindowQueries, count * kWindowQueries) : x;
    };
    const auto whole = [&](const Tensor& x) {
      return x.slice(2, first > 0 ? kWindowReach * kWindowQueries : 0,
                     (first + count < windows ? count - kWindowReach : count) * kWindowQueries);
    };
    trial.input = widened(cut(in.v));
    trial.actual.push_back(whole(cut(out)));
    trial.expected.push_back(whole(definitions().window_attention(
        {widened(cut(in.q)), widened(cut(in.k)), trial.input, widened(cut(in.gate)),
         rounded_bias(thinned(in.bias, 0, 2).narrow(1, first, count), in), in.heads})));
  }
  return trial;
}

}  // namespace

Tensor CheckedKernels::layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                                  at::ScalarType out, double epsilon) const {
  const auto trial = [&] {
    const RowSample sample(x);
    return Trial{sample(x),
                 {sample(kernels_.layer_norm(x, scale, shift, out, epsilon))},
                 {definitions().layer_norm(sample.wide(x), sample.wide(scale), sample.wide(shift),
                                           at::kFloat, epsilon)}};
  };
  const Variant variant = variant_of({x.size(-1), static_cast<int64_t>(out)}, {x, scale, shift});
  return (probation_.allows("layer_norm", variant, trial) ? kernels_ : definitions())
      .layer_norm(x, scale, shift, out, epsilon);
}

Tensor CheckedKernels::rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                                double epsilon) const {
  const auto trial = [&] {
    const RowSample sample(x);
    return Trial{sample(x),
                 {sample(kernels_.rms_norm(x, scale, out, epsilon))},
                 {definitions().rms_norm(sample.wide(x), sample.wide(scale), at::kFloat, epsilon)}};
  };
  const Variant variant = variant_of({x.size(-1), static_cast<int64_t>(out)}, {x, scale});
  return (probation_.allows("rms_norm", variant, trial) ? kernels_ : definitions())
      .rms_norm(x, scale, out, epsilon);
}

Tensor CheckedKernels::swiglu(const Tensor& ab) const {
  const auto trial = [&] {
    const RowSample sample(ab);
    return Trial{
        sample(ab), {sample(kernels_.swiglu(ab))}, {definitions().swiglu(sample.wide(ab))}};
  };
  const Variant variant = variant_of({ab.size(-1)}, {ab});
  return (probation_.allows("swiglu", variant, trial) ? kernels_ : definitions()).swiglu(ab);
}

void CheckedKernels::gate(const Tensor& out, const Tensor& x, const Tensor& logits) const {
  const auto trial = [&] {
    const RowSample sample(out);
    const Tensor expected = at::empty(sample(out).sizes(), out.options().dtype(at::kFloat));
    definitions().gate(expected, sample.wide(x), sample.wide(logits));
    sample(out).fill_(NAN);
    kernels_.gate(out, x, logits);
    return Trial{sample(x), {sample(out)}, {expected}};
  };
  const Variant variant = variant_of({x.size(-1)}, {out, x, logits});
  (probation_.allows("gate", variant, trial) ? kernels_ : definitions()).gate(out, x, logits);
}

// To undo a trial on the whole stream would take a copy of it, so the kernel too gets the sample.
void CheckedKernels::accumulate(const Tensor& stream, const Tensor& update,
                                const Tensor& scale) const {
  const auto trial = [&] {
    const RowSample sample(stream);
    const Tensor part = sample(stream);
    const Tensor before = part.clone();
    const Tensor expected = part.clone();
    definitions().accumulate(expected, sample.wide(update), sample.wide(scale));
    kernels_.accumulate(part, sample(update), sample(scale));
    const Tensor actual = part.clone();
    part.copy_(before);
    return Trial{sample(update), {actual}, {expected}};
  };
  const Variant variant = variant_of({stream.size(-1)}, {stream, update, scale});
  (probation_.allows("accumulate", variant, trial) ? kernels_ : definitions())
      .accumulate(stream, update, scale);
}

Tensor CheckedKernels::rectified_mean(const Tensor& x, const Runs& runs) const {
  const auto trial = [&] {
    const auto some = [](const Tensor& t) { return thinned(thinned(t, 0, 2), 1, kSampleRows); };
    return Trial{RowSample(x)(x),
                 {thinned(corners(kernels_.rectified_mean(x, runs)), 2, kSampleRows)},
                 {definitions().rectified_mean(
                     corners(x), {some(runs.first), some(runs.count), runs.longest})}};
  };
  const Variant variant = variant_of({x.size(-1)}, {x, runs.first, runs.count});
  return (probation_.allows("rectified_mean", variant, trial) ? kernels_ : definitions())
      .rectified_mean(x, runs);
}

Tensor CheckedKernels::attention(const AttentionInputs& in) const {
  const auto trial = [&] { return try_attention(kernels_.attention(in), in); };
  return (probation_.allows("attention", attention_variant(in), trial) ? kernels_ : definitions())
      .attention(in);
}

Tensor CheckedKernels::window_attention(const AttentionInputs& in) const {
  const auto trial = [&] { return try_window_attention(kernels_.window_attention(in), in); };
  return (probation_.allows("window_attention", attention_variant(in), trial) ? kernels_
                                                                              : definitions())
      .window_attention(in);
}

// The definitions take any strides.
Tensor CheckedKernels::empty_factor(at::IntArrayRef shape, const at::TensorOptions& options) const {
  return kernels_.empty_factor(shape, options);
}

Tensor CheckedKernels::triangle_product(const Tensor& left, const Tensor& right) const {
  const auto trial = [&] {
    constexpr int64_t kRows = 16;
    const auto rows = [](const Tensor& x) { return thinned(thinned(x, 0, 2), 1, kRows); };
    return Trial{rows(left),
                 {thinned(rows(kernels_.triangle_product(left, right)), 2, kRows)},
                 {definitions().triangle_product(widened(rows(left)), widened(rows(right)))}};
  };
  const Variant variant = variant_of({left.size(-1)}, {left, right});
  return (probation_.allows("triangle_product", variant, trial) ? kernels_ : definitions())
      .triangle_product(left, right);
}

}  // namespace stemloop::ops
