#include "ops/cuda.hpp"

#include <ATen/CPUGeneratorImpl.h>

#include <algorithm>
#include <bit>

#include "ops/checked_kernels.hpp"
#include "ops/cuda_kernels.hpp"
#include "ops/reference.hpp"

namespace stemloop::ops::cuda {
namespace {

Probation& probation() {
  static Probation record([] { return at::hasCUDA() && is_capturing(); });
  return record;
}

// The training kernels are tried on made-up inputs: a new model's are often constant, and where an
// lDDT error is near zero, rounding decides the sign of its gradient.
Tensor noise(at::IntArrayRef shape, const Tensor& like, uint64_t seed) {
  if (!like.defined()) return {};
  return at::randn(shape, at::detail::createCPUGenerator(seed)).to(like.options());
}

Trial try_layer_norm(int64_t rows, const Tensor& x, const Tensor& weight, const Tensor& bias,
                     at::ScalarType out, double epsilon) {
  const int64_t width = x.size(-1);
  return trial_with_gradients(
      [&](const auto& in) { return training_norm(in[0], in[1], in[2], out, epsilon); },
      [&](const auto& in) { return reference::layer_norm(in[0], in[1], in[2], epsilon); },
      {noise({rows, width}, x, 1) + 1, noise({width}, weight, 2), noise({width}, bias, 3)});
}

// Turned, and shrunk or swollen, so that every distance is wrong.
Trial try_smooth_lddt(const Tensor& like) {
  constexpr int64_t kAtoms = 150;
  const Tensor truth = 12 * noise({2, kAtoms, 3}, like, 1);
  const Tensor radius = 15 * (at::arange(2 * kAtoms, truth.options()) % 3).view({2, kAtoms});
  return trial_with_gradients(
      [&](const auto& in) { return training_lddt(in[0], truth, radius); },
      [&](const auto& in) { return reference::smooth_lddt(in[0], truth, radius); },
      {at::stack({0.9 * truth.roll(1, -1), 1.2 * truth.roll(2, -1)}, 1)});
}

}  // namespace

const KernelSet& kernel_set() {
  static const Kernels kernels;
  static const CheckedKernels checked(kernels, probation());
  return checked;
}

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, at::ScalarType out,
                  double epsilon) {
  // Just past a power of two, so a block is cut short. At the limit, blocks go round again.
  constexpr uint64_t kTrialElements = 1 << 21;
  const int64_t width = x.size(-1);
  const int64_t rows = 1 + std::bit_ceil(std::min<uint64_t>(x.numel(), kTrialElements) /
                                         static_cast<uint64_t>(width));
  const Variant variant = variant_of({rows, width, static_cast<int64_t>(x.scalar_type()),
                                      static_cast<int64_t>(out), x.device().index()},
                                     {weight, bias});
  const auto trial = [&] { return try_layer_norm(rows, x, weight, bias, out, epsilon); };
  const bool allowed = width <= kernels::cuda::kWidestTrainingNorm &&
                       probation().allows("training layer_norm", variant, trial);
  return allowed ? training_norm(x, weight, bias, out, epsilon)
                 : reference::layer_norm(x, weight, bias, epsilon).to(out);
}

Tensor smooth_lddt(const Tensor& x, const Tensor& truth, const Tensor& radius) {
  const bool allowed = probation().allows("smooth_lddt", variant_of({x.device().index()}, {}),
                                          [&] { return try_smooth_lddt(x.detach()); });
  return allowed ? training_lddt(x, truth, radius) : reference::smooth_lddt(x, truth, radius);
}

}  // namespace stemloop::ops::cuda
