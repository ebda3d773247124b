#include "ops/cuda_kernels.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#ifdef STEMLOOP_CUDA
#include <c10/cuda/CUDAGraphsC10Utils.h>
#endif

namespace stemloop::ops::cuda {
namespace {

namespace gpu = kernels::cuda;

static_assert(kWindowQueries == gpu::kWindowQueries && kWindowKeys == gpu::kWindowKeys);

constexpr int kAxes = 4;
constexpr int64_t kAlignment = 16;  // Bytes.

int64_t padded(int64_t size) { return (size + gpu::kChunk - 1) / gpu::kChunk * gpu::kChunk; }

bool has_short_strides(const Tensor& x) {
  for (int64_t axis = 0; axis < x.dim(); ++axis) {
    if (x.size(axis) > 1 && !std::in_range<int32_t>(x.stride(axis))) return false;
  }
  return true;
}

// x, broadcast to `sizes`.
gpu::Array array_of(const Tensor& x, at::IntArrayRef sizes) {
  if (!x.defined()) return {};
  TORCH_CHECK(has_short_strides(x), "a tensor of ", x.sizes(), " is too large for the kernels");
  TORCH_CHECK(at::is_expandable_to(x.sizes(), sizes), x.sizes(), " does not broadcast to ", sizes);
  gpu::Array array{x.data_ptr(), x.scalar_type() == at::kBFloat16};
  array.aligned = reinterpret_cast<uintptr_t>(array.data) % kAlignment == 0;
  for (int back = 1; back <= x.dim(); ++back) {
    const int64_t stride = x.size(-back) == 1 ? 0 : x.stride(-back);
    array.strides[kAxes - back] = static_cast<int32_t>(stride);
    array.aligned &= back == 1 ? stride == 1 : stride * x.element_size() % kAlignment == 0;
  }
  return array;
}

gpu::Array exchanged(const Tensor& x) {
  const Tensor by_channel = x.mT();
  return array_of(by_channel, by_channel.sizes());
}

gpu::Rows rows_of(const Tensor& out, const Tensor& x, const Tensor& first = {},
                  const Tensor& second = {}) {
  const at::IntArrayRef sizes = out.sizes();
  gpu::Rows rows{.out = array_of(out, sizes),
                 .x = array_of(x, sizes),
                 .first = array_of(first, sizes),
                 .second = array_of(second, sizes)};
  std::ranges::copy(sizes, rows.sizes + kAxes - out.dim());
  return rows;
}

bool is_by_channel(const Tensor& x) {
  return x.dim() == kAxes && x.stride(2) == 1 && x.stride(3) > 1 &&
         x.size(3) <= gpu::kWidestTransposed;
}

Tensor normalised(const Tensor& x, const Tensor& scale, const Tensor& shift, at::ScalarType type,
                  gpu::Norm norm) {
  const at::DeviceGuard device(x.device());
  Tensor out = at::empty(x.sizes(), x.options().dtype(type));
  gpu::Rows rows = rows_of(out, x, scale, shift);
  if (is_by_channel(x)) {
    rows.x = exchanged(x);
    gpu::norm_from_channels(rows, norm, current_stream());
  } else {
    gpu::norm(rows, norm, current_stream());
  }
  return out;
}

// In bf16, with rows that start at multiples of 16 bytes.
Tensor aligned_bias(const Tensor& bias) {
  if (gpu::suits_tensor_cores(array_of(bias, bias.sizes()))) return bias;
  std::vector<int64_t> sizes = bias.sizes().vec();
  sizes.back() = padded(sizes.back());
  return at::empty(sizes, bias.options().dtype(at::kBFloat16))
      .narrow(-1, 0, bias.size(-1))
      .copy_(bias);
}

Tensor attend(const AttentionInputs& in, bool windowed) {
  const at::DeviceGuard device(in.q.device());
  const at::IntArrayRef sizes = in.q.sizes();
  Tensor out = at::empty(sizes, in.q.options());
  gpu::Attention p{.batch = static_cast<int>(sizes[0]),
                   .groups = static_cast<int>(sizes[1]),
                   .length = static_cast<int>(sizes[2]),
                   .heads = static_cast<int>(in.heads),
                   .head_size = static_cast<int>(sizes[3] / in.heads),
                   .windowed = windowed,
                   .out = array_of(out, sizes),
                   .q = array_of(in.q, sizes),
                   .k = array_of(in.k, sizes),
                   .v = array_of(in.v, sizes),
                   .gate = array_of(in.gate, sizes)};
  const bool tensor_cores =
      p.head_size % gpu::kChunk == 0 &&
      std::ranges::all_of(std::array{p.out, p.q, p.k, p.v, p.gate}, gpu::suits_tensor_cores);
  Tensor bias;
  if (in.bias.defined()) {
    bias = in.bias.flatten(0, -4);
    bias = tensor_cores ? aligned_bias(bias) : bias.to(in.q.scalar_type());
    p.bias = windowed ? array_of(bias, {sizes[0] * sizes[2] / kWindowQueries, in.heads,
                                        kWindowQueries, kWindowKeys})
                      : array_of(bias, {sizes[0], in.heads, sizes[2], sizes[2]});
  }
  (tensor_cores ? gpu::tensor_core_attention : gpu::fp32_attention)(p, current_stream());
  return out;
}

// A factor is stored as [batch, c, rows, n], with the last two padded to whole chunks, as cuBLAS's
// fastest kernels require. The padding of n is summed over, so it holds zeros.
std::array<int64_t, kAxes> factor_strides(at::IntArrayRef shape) {
  const int64_t plane = padded(shape[1]) * padded(shape[2]);
  return {shape[3] * plane, padded(shape[2]), 1, plane};
}

bool is_whole_factor(const Tensor& x) {
  const auto strides = factor_strides(x.sizes());
  return x.strides() == at::IntArrayRef(strides) && x.storage_offset() == 0 &&
         std::cmp_equal(x.storage().nbytes(), x.size(0) * strides[0] * x.element_size());
}

}  // namespace

// Without a GPU, test/emulator runs the kernels.
#ifdef STEMLOOP_CUDA
gpu::Stream current_stream() {
  static const bool has_gpu = at::hasCUDA();
  return has_gpu ? c10::cuda::getCurrentCUDAStream().stream() : nullptr;
}

bool is_capturing() {
  return c10::cuda::currentStreamCaptureStatusMayInitCtx() != c10::cuda::CaptureStatus::None;
}
#else
gpu::Stream current_stream() { return nullptr; }
bool is_capturing() { return false; }
#endif

// The first tensor has the most rows. Kernels hold strides and count chunks in 32 bits.
bool Kernels::covers(bool condition, std::initializer_list<Tensor> tensors) const {
  const Tensor& first = *tensors.begin();
  const auto is_array = [&](const Tensor& x) {
    return !x.defined() ||
           (x.dim() <= kAxes && x.device() == first.device() && has_short_strides(x) &&
            (x.scalar_type() == at::kFloat || x.scalar_type() == at::kBFloat16));
  };
  const bool covered = condition && first.dim() > 0 && first.numel() > 0 &&
                       first.numel() / first.size(-1) * padded(first.size(-1)) / gpu::kChunk <
                           std::numeric_limits<int32_t>::max() &&
                       std::ranges::all_of(tensors, is_array);
  if (!covered) ++uncovered_calls_;
  return covered;
}

bool Kernels::covers(const AttentionInputs& in) const {
  return covers(in.q.dim() == kAxes && in.k.sizes() == in.q.sizes() &&
                    in.v.sizes() == in.q.sizes() && in.q.size(3) % in.heads == 0 &&
                    in.q.size(3) / in.heads <= gpu::kLargestHead,
                {in.q, in.k, in.v, in.gate});
}

Tensor Kernels::layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift,
                           at::ScalarType out, double epsilon) const {
  return covers(x.size(-1) <= gpu::kWidestNorm, {x, scale, shift})
             ? normalised(x, scale, shift, out, {static_cast<float>(epsilon), true})
             : KernelSet::layer_norm(x, scale, shift, out, epsilon);
}

Tensor Kernels::rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                         double epsilon) const {
  return covers(x.size(-1) <= gpu::kWidestNorm, {x, scale})
             ? normalised(x, scale, {}, out, {static_cast<float>(epsilon), false})
             : KernelSet::rms_norm(x, scale, out, epsilon);
}

Tensor Kernels::swiglu(const Tensor& ab) const {
  if (!covers(ab.size(-1) % 2 == 0, {ab})) return KernelSet::swiglu(ab);
  const at::DeviceGuard device(ab.device());
  const auto halves = ab.chunk(2, -1);
  Tensor out = at::empty(halves[0].sizes(), ab.options());
  gpu::swiglu(rows_of(out, halves[0], halves[1]), current_stream());
  return out;
}

void Kernels::gate(const Tensor& out, const Tensor& x, const Tensor& logits) const {
  if (!covers(true, {out, x, logits})) {
    KernelSet::gate(out, x, logits);
    return;
  }
  const at::DeviceGuard device(out.device());
  gpu::Rows rows = rows_of(out, x, logits);
  if (is_by_channel(out)) {
    rows.out = exchanged(out);
    gpu::gate_to_channels(rows, current_stream());
  } else {
    gpu::gate(rows, current_stream());
  }
}

void Kernels::accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const {
  if (!covers(true, {stream, update, scale})) {
    KernelSet::accumulate(stream, update, scale);
    return;
  }
  const at::DeviceGuard device(stream.device());
  gpu::accumulate(rows_of(stream, update, scale), current_stream());
}

Tensor Kernels::rectified_mean(const Tensor& x, const Runs& runs) const {
  if (!covers(x.dim() == kAxes && runs.first.size(0) == x.size(0), {x})) {
    return KernelSet::rectified_mean(x, runs);
  }
  const at::DeviceGuard device(x.device());
  Tensor out = at::empty({x.size(0), x.size(1), runs.first.size(1), x.size(3)},
                         x.options().dtype(at::kFloat));
  gpu::Rows rows = rows_of(out, {});
  rows.x = array_of(x, x.sizes());
  const Tensor first = runs.first.contiguous();
  const Tensor count = runs.count.contiguous();
  gpu::rectified_mean(rows, first.const_data_ptr<int64_t>(), count.const_data_ptr<int64_t>(),
                      current_stream());
  return out;
}

Tensor Kernels::attention(const AttentionInputs& in) const {
  return covers(in) ? attend(in, false) : KernelSet::attention(in);
}

Tensor Kernels::window_attention(const AttentionInputs& in) const {
  TORCH_CHECK(in.q.size(2) % kWindowQueries == 0, "atoms are padded to whole windows");
  return covers(in) ? attend(in, true) : KernelSet::window_attention(in);
}

Tensor Kernels::empty_factor(at::IntArrayRef shape, const at::TensorOptions& options) const {
  const Tensor stored =
      at::empty({shape[0], shape[3], padded(shape[1]), padded(shape[2])}, options);
  if (stored.size(3) > shape[2]) stored.slice(3, shape[2]).zero_();
  return stored.as_strided(shape, factor_strides(shape));
}

// The right factor's rows of padding are unset. They give columns that the result leaves out.
Tensor Kernels::triangle_product(const Tensor& left, const Tensor& right) const {
  const int64_t batch = left.size(0);
  const int64_t channels = left.size(3);
  const auto matrices = [&](const Tensor& x, int64_t rows) {
    const Tensor factor = is_whole_factor(x) ? x : empty_factor(x.sizes(), x.options()).copy_(x);
    return factor.as_strided({batch * channels, rows, factor.stride(1)},
                             {factor.stride(3), factor.stride(1), 1});
  };
  return at::bmm(matrices(left, left.size(1)), matrices(right, padded(right.size(1))).mT())
      .unflatten(0, {batch, channels})
      .narrow(3, 0, right.size(1))
      .permute({0, 2, 3, 1});
}

}  // namespace stemloop::ops::cuda
