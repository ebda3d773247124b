#include "fold/objective.hpp"

#include "fold/geometry.hpp"
#include "fold/losses.hpp"
#include "fold/sampler.hpp"
#include "nn/probe.hpp"
#include "nn/recompute.hpp"

namespace stemloop::fold {
namespace {

constexpr double kLogSigmaMean = -1.2, kLogSigmaSpread = 1.5;

struct Noised {
  Tensor x, sigma;
};

Noised add_noise(const Labels& labels, int64_t samples, int generation, const Draws& draws) {
  const Tensor truth = labels.positions.unsqueeze(1);
  const int64_t batch = truth.size(0);
  const auto upload = [&](const Tensor& drawn) {
    return drawn.to(truth.device(), at::kFloat, true);
  };
  Tensor x = rotate(truth - centroid(truth, labels.resolved),
                    upload(draws.rotations("label_rotation", kNoStep, batch, samples))) +
             upload(draws.normal("label_translation", kNoStep, {batch, samples, 1, 3}));
  // Generation 1 was trained with its unresolved atoms left wherever the origin was moved to.
  if (generation > 1) x = x * labels.resolved.unsqueeze(1).unsqueeze(-1);
  const Tensor normal = upload(draws.normal("sigma_normal", kNoStep, {batch, samples}));
  const Tensor sigma = kSigmaData * at::exp(kLogSigmaMean + kLogSigmaSpread * normal);
  const Tensor noise = upload(draws.normal("label_noise", kNoStep, x.sizes()));
  return {x + noise * sigma.unsqueeze(-1).unsqueeze(-1), sigma};
}

void add_term(Objective& objective, const std::string& name, double weight, const Tensor& values) {
  const Tensor mean = values.mean();
  objective.terms.emplace_back(name, mean.detach());
  objective.total = objective.total.defined() ? objective.total + weight * mean : weight * mean;
}

void add_confidence_terms(Objective& objective, const ConfidenceLogits& logits, const Tensor& x,
                          const Features& features, const Labels& labels, const LossWeights& w) {
  nn::probe("train.plddt_logits", logits.plddt);
  nn::probe("train.resolved_logits", logits.resolved);
  nn::probe("train.pae_logits", logits.pae);
  nn::probe("train.pde_logits", logits.pde);
  const Tensor trusted =
      (labels.resolution >= w.best_resolution) & (labels.resolution <= w.worst_resolution);
  const auto add = [&](const std::string& name, double weight, const Tensor& values) {
    add_term(objective, name, w.confidence * weight, values * trusted);
  };
  add("plddt", 1, losses::plddt(logits.plddt, x, features, labels));
  add("pde", 1, losses::pde(logits.pde, x, features, labels));
  add("resolved", 1, losses::resolved(logits.resolved, features, labels));
  if (w.pae > 0) add("pae", w.pae, losses::pae(logits.pae, x, features, labels));
}

}  // namespace

Objective evaluate_objective(const Network& network, const Batch& batch, const StepOptions& options,
                             const Draws& draws, const Dropout& dropout) {
  const nn::RecomputeMode recompute(options.recompute);
  const Features& features = batch.features;
  const LossWeights& w = options.weights;
  const TrunkOutput trunk = network.trunk(features, options.cycles, draws, dropout);
  const Diffusion::Prepared prepared = network.diffusion.prepare(trunk, features);
  const auto denoise = [&](const Tensor& x_noisy, const Tensor& sigma) {
    return network.diffusion.denoise(x_noisy, sigma, prepared, features);
  };

  Objective objective;
  Labels labels = batch.labels;
  if (options.rollout.steps > 0) {
    const Tensor rollout = [&] {
      const at::NoGradGuard no_gradients;
      return sample(denoise, features.atoms.present, options.rollout, draws);
    }();
    nn::probe("train.x_rollout", rollout);
    if (options.match_symmetric_atoms)
      labels = match_symmetric_atoms(labels, batch.examples, rollout);
    if (w.confidence > 0) {
      const ConfidenceLogits logits =
          network.confidence(network.confidence.prepare(trunk), rollout, features, dropout);
      add_confidence_terms(objective, logits, rollout, features, labels, w);
    }
  }

  const auto [x_noisy, sigma] =
      add_noise(labels, options.diffusion_samples, network.generation, draws);
  const Tensor& x = objective.x_denoised = denoise(x_noisy, sigma);
  const Tensor distogram = network.distogram(trunk.z);
  nn::probe("label.permuted_coordinate", labels.positions);
  nn::probe("label.permuted_coordinate_mask", labels.resolved);
  nn::probe("train.sigma", sigma);
  nn::probe("train.x_noisy", x_noisy);
  nn::probe("train.x_denoised", x);
  nn::probe("train.distogram_logits", distogram);
  add_term(objective, "distogram", w.distogram, losses::distogram(distogram, features, labels));
  if (w.bond > 0) add_term(objective, "bond", w.diffusion * w.bond, losses::bond(x, sigma, labels));
  if (w.smooth_lddt > 0) {
    add_term(objective, "smooth_lddt", w.diffusion * w.smooth_lddt,
             losses::smooth_lddt(x, features, labels));
  }
  add_term(objective, "mse", w.diffusion, losses::mse(x, sigma, features, labels));
  return objective;
}

}  // namespace stemloop::fold
