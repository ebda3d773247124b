#include "fold/sampler.hpp"

#include <cmath>

#include "fold/conditioning.hpp"
#include "fold/geometry.hpp"

namespace stemloop::fold {
namespace {

constexpr double kHighestLevel = 160, kLowestLevel = 4e-4, kCurvature = 7;
constexpr double kNoiseScale = 1.003;
constexpr double kLastChurnedLevel = 1;  // Angstroms; below it, no noise is added back.

}  // namespace

Tensor noise_schedule(int steps) {
  const double first = std::pow(kHighestLevel, 1 / kCurvature);
  const double last = std::pow(kLowestLevel, 1 / kCurvature);
  Tensor levels = kSigmaData * at::linspace(first, last, steps + 1, at::kDouble).pow(kCurvature);
  levels[steps] = 0;
  return levels;
}

Tensor sample(const Denoiser& denoise, const Tensor& present, const weights::Sampling& sampling,
              const std::vector<const Draws*>& draws) {
  const Tensor schedule = noise_schedule(sampling.steps);
  const auto levels = schedule.accessor<double, 1>();
  const int64_t batch = present.size(0);
  const int64_t samples = sampling.samples;
  const int64_t share = batch / std::ssize(draws);
  const auto gathered = [&](const auto& draw) {
    std::vector<Tensor> parts;
    parts.reserve(draws.size());
    for (const Draws* own : draws) parts.push_back(draw(*own));
    return Upload{present.device()}(at::cat(parts));
  };
  const auto normal = [&](const char* name, int64_t step, int64_t points) {
    return gathered(
        [&](const Draws& own) { return own.normal(name, step, {share, samples, points, 3}); });
  };

  Tensor x = levels[0] * normal("initial_noise", kNoStep, present.size(1));
  for (int step = 0; step < sampling.steps; ++step) {
    const Tensor rotations =
        gathered([&](const Draws& own) { return own.rotations("rotation", step, share, samples); });
    x = rotate(x - centroid(x, present), rotations) + normal("translation", step, 1);
    const double level = levels[step];
    const double next = levels[step + 1];
    const double raised = level * (1 + (next > kLastChurnedLevel ? sampling.gamma0 : 0));
    if (raised > level) {
      x = at::add(x, normal("step_noise", step, present.size(1)),
                  kNoiseScale * std::sqrt(raised * raised - level * level));
    }
    // The slope is taken at the noisy point, where Algorithm 18 prints the point before the noise.
    const Tensor clean = denoise(x, at::full({batch, 1}, raised, x.options()));
    x = at::add(x, x - clean, sampling.step_scale * (next - raised) / raised);
  }
  return x;
}

}  // namespace stemloop::fold
