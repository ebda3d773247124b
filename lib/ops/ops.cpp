// The only place that chooses between a kernel and the reference definition.
#include "ops/ops.hpp"

#include "kernels/cuda.hpp"
#include "ops/cpu.hpp"
#include "ops/cuda.hpp"
#include "ops/fused_lddt.hpp"
#include "ops/reference.hpp"

namespace stemloop::ops {
namespace {

constexpr double kAdaptiveEpsilon = 1e-5;

CpuOps cpu() { return CpuOps(*kernels::supported_kernels().front()); }

bool is_cpu_inference(const Tensor& x) { return x.is_cpu() && !at::GradMode::is_enabled(); }

}  // namespace

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                  double epsilon) {
  if (is_cpu_inference(x)) return cpu().layer_norm(x, weight, bias, out, epsilon);
  if constexpr (cuda::kBuilt) {
    if (x.is_cuda() && x.size(-1) <= kernels::cuda::kWidestNorm) {
      return cuda::layer_norm(x, weight, bias, out, epsilon);
    }
  }
  return reference::layer_norm(x, weight, bias, epsilon).to(out);
}

Tensor rms_norm(const Tensor& x, const Tensor& weight, at::ScalarType out, double epsilon) {
  return is_cpu_inference(x) ? cpu().rms_norm(x, weight, out, epsilon)
                             : reference::rms_norm(x, weight, epsilon).to(out);
}

Tensor adaptive_norm(const Tensor& x, const Tensor& scale, const Tensor& shift) {
  const at::ScalarType out = scale.scalar_type();
  if (is_cpu_inference(x)) return cpu().layer_norm(x, scale, shift, out, kAdaptiveEpsilon);
  return at::addcmul(shift, layer_norm(x, {}, {}, out, kAdaptiveEpsilon), scale);
}

Tensor swiglu(const Tensor& ab) {
  return is_cpu_inference(ab) ? cpu().swiglu(ab) : reference::swiglu(ab);
}

Tensor gate(const Tensor& x, const Tensor& logits) {
  return is_cpu_inference(x) ? cpu().gate(x, logits) : reference::gate(x, logits);
}

Tensor accumulate(Tensor stream, const Tensor& update, const Tensor& scale) {
  if (at::GradMode::is_enabled()) return reference::accumulate(stream, update, scale);
  TORCH_CHECK(stream.scalar_type() == at::kFloat, "residual streams are fp32");
  if (stream.is_cpu()) {
    cpu().accumulate(stream, update, scale);
  } else if (scale.defined()) {
    stream.addcmul_(update, scale);
  } else {
    stream.add_(update);
  }
  return stream;
}

Tensor rectified_mean(const Tensor& x, const Runs& runs) {
  return is_cpu_inference(x) ? cpu().rectified_mean(x, runs) : reference::rectified_mean(x, runs);
}

Tensor attention(const AttentionInputs& inputs) {
  const int64_t length = inputs.q.size(2);
  return is_cpu_inference(inputs.q) ? cpu().attention(inputs, length, length)
                                    : reference::attention(inputs);
}

Tensor window_attention(const AttentionInputs& inputs) {
  return is_cpu_inference(inputs.q) ? cpu().attention(inputs, kWindowQueries, kWindowKeys)
                                    : reference::window_attention(inputs);
}

Tensor triangle_product(const Tensor& ab, Edges edges) {
  return is_cpu_inference(ab) ? cpu().triangle_product(ab, edges)
                              : reference::triangle_product(ab, edges);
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
