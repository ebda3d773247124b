#include "fold/inference.hpp"

#include <cmath>

#include "core/error.hpp"
#include "core/progress.hpp"
#include "fold/sampler.hpp"
#include "fold/scores.hpp"
#include "nn/probe.hpp"

namespace stemloop::fold {
namespace {

TrunkOutput run_trunk(const Network& network, const Features& features, int cycles,
                      const Draws& draws) {
  Progress progress("trunk", cycles);
  return network.trunk(features, cycles, draws, {}, &progress);
}

Tensor sample_structures(const Network& network, const TrunkOutput& trunk, const Features& features,
                         const weights::Sampling& sampling, const Draws& draws) {
  const Diffusion::Prepared prepared = network.diffusion.prepare(trunk, features);
  Progress progress("diffusion", sampling.steps);
  const auto denoise = [&](const Tensor& x_noisy, const Tensor& sigma) {
    nn::probe("sample.x_noisy", x_noisy);
    nn::probe("sample.t_hat", sigma);
    progress.advance();
    return network.diffusion.denoise(x_noisy, sigma, prepared, features);
  };
  return sample(denoise, features.atoms.present, sampling, draws);
}

Tensor predict_contacts(const Network& network, const TrunkOutput& trunk) {
  const Tensor logits = network.distogram(trunk.z);
  nn::probe("distogram.logits", logits);
  return contact_probabilities(logits).cpu();
}

[[noreturn]] void fail_not_finite() {
  throw Error("the network's output is not finite; check the model file, or try --precision fp32");
}

}  // namespace

mol::Prediction infer(const Network& network, const mol::Complex& complex, const Features& features,
                      const weights::Sampling& sampling, const Draws& draws) {
  const at::NoGradGuard no_gradients;
  TrunkOutput trunk = run_trunk(network, features, sampling.cycles, draws);
  nn::probe("trunk.s_inputs", trunk.s_inputs);
  nn::probe("trunk.s", trunk.s);
  nn::probe("trunk.z", trunk.z);
  const Tensor x = sample_structures(network, trunk, features, sampling, draws);
  if (!at::isfinite(x).all().item<bool>()) fail_not_finite();

  const Tensor contacts = predict_contacts(network, trunk);
  const Streams prepared = network.confidence.prepare(trunk);
  trunk = {};  // Frees the pairs.
  mol::Prediction prediction{{}, to_vector(contacts)};
  Progress progress("confidence", sampling.samples);
  for (const Tensor& one : x.split(1, 1)) {
    const ConfidenceLogits logits = network.confidence(prepared, one, features);
    nn::probe("confidence.plddt_logits", logits.plddt);
    nn::probe("confidence.resolved_logits", logits.resolved);
    nn::probe("confidence.pae_logits", logits.pae);
    nn::probe("confidence.pde_logits", logits.pde);
    prediction.samples.push_back(score_sample(complex, one, logits, contacts));
    const mol::Summary& summary = prediction.samples.back().summary;
    if (!std::isfinite(summary.plddt + summary.gpde + summary.ptm)) fail_not_finite();
    progress.advance();
  }
  return prediction;
}

}  // namespace stemloop::fold
