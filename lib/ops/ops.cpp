// The only place that chooses between a kernel and the reference definition.
#include "ops/ops.hpp"

#include "ops/cpu_training.hpp"
#include "ops/cuda.hpp"
#include "ops/fused_lddt.hpp"
#include "ops/reference.hpp"

namespace stemloop::ops {
namespace {

constexpr double kAdaptiveEpsilon = 1e-5;

const CpuOps& cpu() {
  static const CpuOps best(*kernels::supported_kernels().front());
  return best;
}

CpuTraining cpu_training() { return CpuTraining(*kernels::supported_kernels().front()); }

bool infers() { return !at::GradMode::is_enabled(); }

const KernelSet& kernels_for(const Tensor& x) {
  if constexpr (cuda::kBuilt) {
    if (x.is_cuda()) return cuda::kernel_set();
  }
  return cpu();
}

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                  double epsilon) {
  if (infers()) return kernels_for(x).layer_norm(x, weight, bias, out, epsilon);
  if constexpr (cuda::kBuilt) {
    if (x.is_cuda()) return cuda::layer_norm(x, weight, bias, out, epsilon);
  }
  return reference::layer_norm(x, weight, bias, epsilon).to(out);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, at::ScalarType out, double epsilon) {
  return infers() ? kernels_for(x).rms_norm(x, weight, out, epsilon)
                  : reference::rms_norm(x, weight, epsilon).to(out);
}

Tensor adaptive_norm(const Tensor& x, const Tensor& scale, const Tensor& shift) {
  const at::ScalarType out = scale.scalar_type();
  if (infers()) return kernels_for(x).layer_norm(x, scale, shift, out, kAdaptiveEpsilon);
  return at::addcmul(shift, layer_norm(x, {}, {}, out, kAdaptiveEpsilon), scale);
}

Tensor swiglu(const Tensor& ab) {
  if (infers()) return kernels_for(ab).swiglu(ab);
  return ab.is_cpu() ? cpu_training().swiglu(ab) : reference::swiglu(ab);
}

Tensor gate(const Tensor& x, const Tensor& logits) {
  if (!infers()) return x.is_cpu() ? cpu_training().gate(x, logits) : reference::gate(x, logits);
  Tensor out = at::empty(x.sizes(), x.options());
  kernels_for(x).gate(out, x, logits);
  return out;
}

Tensor accumulate(Tensor stream, const Tensor& update, const Tensor& scale) {
  if (!infers()) return reference::accumulate(stream, update, scale);
  TORCH_CHECK(stream.scalar_type() == at::kFloat, "residual streams are fp32");
  kernels_for(stream).accumulate(stream, update, scale);
  return stream;
}

Tensor rectified_mean(const Tensor& x, const Runs& runs) {
  if (infers()) return kernels_for(x).rectified_mean(x, runs);
  return x.is_cpu() ? cpu_training().rectified_mean(x, runs) : reference::rectified_mean(x, runs);
}

Tensor attention(const AttentionInputs& inputs) {
  if (infers()) return kernels_for(inputs.q).attention(inputs);
  return inputs.q.is_cpu() ? cpu_training().attention(inputs, false) : reference::attention(inputs);
}

Tensor window_attention(const AttentionInputs& inputs) {
  if (infers()) return kernels_for(inputs.q).window_attention(inputs);
  return inputs.q.is_cpu() ? cpu_training().attention(inputs, true)
                           : reference::window_attention(inputs);
}

Tensor triangle_factor(const Tensor& z, const RowFunction& project) {
  if (!infers()) {
    const Tensor both = project(z, 0);
    if (both.is_cpu()) return cpu_training().gate_halves(both);
    const auto halves = both.chunk(2, -1);
    return gate(halves[0], halves[1]);
  }
  const KernelSet& kernels = kernels_for(z);
  const int64_t step = rows_per_piece(z);
  Tensor factor;
  for (int64_t first = 0; first < z.size(1); first += step) {
    const auto halves = project(z.slice(1, first, first + step), first).chunk(2, -1);
    if (!factor.defined()) {
      factor = kernels.empty_factor({z.size(0), z.size(1), z.size(2), halves[0].size(3)},
                                    halves[0].options());
    }
    kernels.gate(factor.slice(1, first, first + step), halves[0], halves[1]);
  }
  return factor;
}

Tensor triangle_product(const Tensor& left, const Tensor& right) {
  if (infers()) return kernels_for(left).triangle_product(left, right);
  return left.is_cpu() ? cpu_training().triangle_product(left, right)
                       : reference::triangle_product(left, right);
}

Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius) {
  if (x.is_cpu()) {
    return fused_smooth_lddt(x, truth, radius,
                             [](const auto& problem) { cpu().smooth_lddt(problem); });
  }
  if constexpr (cuda::kBuilt) return cuda::smooth_lddt(x, truth, radius);
  return reference::smooth_lddt(x, truth, radius);
}

}  // namespace stemloop::ops
