#include "fold/inference.hpp"

#include <cmath>
#include <utility>

#include "core/progress.hpp"
#include "fold/sampler.hpp"
#include "fold/scores.hpp"
#include "nn/probe.hpp"
#include "ops/replay.hpp"

namespace stemloop::fold {
namespace {

TrunkOutput run_trunk(const Network& network, const InferenceTarget& target, int cycles) {
  Progress progress("trunk", cycles);
  TrunkOutput trunk = network.trunk(target.features, cycles, target.draws, {}, &progress);
  nn::probe("trunk.s_inputs", trunk.s_inputs);
  nn::probe("trunk.s", trunk.s);
  nn::probe("trunk.z", trunk.z);
  return trunk;
}

// [targets, samples, atoms, 3]
Tensor sample_structures(const Network& network, const std::vector<InferenceTarget>& targets,
                         const std::vector<TrunkOutput>& trunks, const weights::Sampling& sampling,
                         int samples_at_once) {
  std::vector<Diffusion::Prepared> each;
  std::vector<const Draws*> draws;
  for (size_t i = 0; i < targets.size(); ++i) {
    each.push_back(network.diffusion.prepare(trunks[i], targets[i].features));
    draws.push_back(&targets[i].draws);
  }
  const Diffusion::Prepared prepared = Diffusion::join(std::move(each));
  const ops::Step step = ops::replayed(
      [&](const Tensors& inputs) {
        Tensors clean =
            inputs[0].split(samples_at_once > 0 ? samples_at_once : sampling.samples, 1);
        for (Tensor& x : clean) x = network.diffusion.denoise(x, inputs[1], prepared);
        return clean.size() == 1 ? clean[0] : at::cat(clean, 1);
      },
      prepared.single.device(),
      nn::probe_observer ? 0 : sampling.steps);  // An observer copies to the host.
  Progress progress("diffusion", sampling.steps);
  const auto denoise = [&](const Tensor& x_noisy, const Tensor& sigma) {
    nn::probe("sample.x_noisy", x_noisy);
    nn::probe("sample.t_hat", sigma);
    progress.advance();
    return step({x_noisy, sigma});
  };
  return sample(denoise, prepared.present, sampling, draws);
}

Tensor predict_contacts(const Network& network, const TrunkOutput& trunk) {
  const Tensor logits = network.distogram(trunk.z);
  nn::probe("distogram.logits", logits);
  return contact_probabilities(logits).cpu();
}

mol::Prediction score_samples(const Network& network, const InferenceTarget& target,
                              TrunkOutput trunk, const Tensor& x) {
  if (!at::isfinite(x).all().item<bool>()) throw NotFinite();
  const Tensor contacts = predict_contacts(network, trunk);
  const Streams prepared = network.confidence.prepare(trunk);
  trunk = {};  // Frees the pairs.
  mol::Prediction prediction{{}, to_vector(contacts)};
  Progress progress("confidence", x.size(1));
  for (const Tensor& one : x.split(1, 1)) {
    const ConfidenceLogits logits = network.confidence(prepared, one, target.features);
    nn::probe("confidence.plddt_logits", logits.plddt);
    nn::probe("confidence.resolved_logits", logits.resolved);
    nn::probe("confidence.pae_logits", logits.pae);
    nn::probe("confidence.pde_logits", logits.pde);
    prediction.samples.push_back(score_sample(target.complex, one, logits, contacts));
    const mol::Summary& summary = prediction.samples.back().summary;
    if (!std::isfinite(summary.plddt + summary.gpde + summary.ptm)) throw NotFinite();
    progress.advance();
  }
  return prediction;
}

}  // namespace

std::vector<mol::Prediction> infer(const Network& network,
                                   const std::vector<InferenceTarget>& targets,
                                   const weights::Sampling& sampling, int samples_at_once) {
  const at::NoGradGuard no_gradients;
  std::vector<TrunkOutput> trunks;
  trunks.reserve(targets.size());
  for (const InferenceTarget& target : targets) {
    trunks.push_back(run_trunk(network, target, sampling.cycles));
  }
  const Tensors x = sample_structures(network, targets, trunks, sampling, samples_at_once).split(1);
  std::vector<mol::Prediction> predictions;
  for (size_t i = 0; i < targets.size(); ++i) {
    const Tensor own = x[i].narrow(2, 0, targets[i].features.padded_atoms());
    predictions.push_back(score_samples(network, targets[i], std::move(trunks[i]), own));
  }
  return predictions;
}

}  // namespace stemloop::fold
