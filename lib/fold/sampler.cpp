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
              const Draws& draws) {
  const Tensor schedule = noise_schedule(sampling.steps);
  const auto levels = schedule.accessor<double, 1>();
  const int64_t batch = present.size(0);
  const int64_t samples = sampling.samples;
  const std::vector<int64_t> shape{batch, samples, present.size(1), 3};
  const Upload upload{present.device()};

  Tensor x = levels[0] * upload(draws.normal("initial_noise", kNoStep, shape));
  for (int step = 0; step < sampling.steps; ++step) {
    x = rotate(x - centroid(x, present),
               upload(draws.rotations("rotation", step, batch, samples))) +
        upload(draws.normal("translation", step, {batch, samples, 1, 3}));
    const double level = levels[step];
    const double next = levels[step + 1];
    const double raised = level * (1 + (next > kLastChurnedLevel ? sampling.gamma0 : 0));
    if (raised > level) {
      x = at::add(x, upload(draws.normal("step_noise", step, shape)),
                  kNoiseScale * std::sqrt(raised * raised - level * level));
    }
    // The slope is taken at the noisy point, where Algorithm 18 prints the point before the noise.
    const Tensor clean = denoise(x, at::full({batch, 1}, raised, x.options()));
    x = at::add(x, x - clean, sampling.step_scale * (next - raised) / raised);
  }
  return x;
}

}  // namespace stemloop::fold
