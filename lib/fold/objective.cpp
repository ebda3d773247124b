#include "fold/objective.hpp"

#include <algorithm>
#include <utility>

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
  const Upload upload{truth.device()};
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

// A term's repeats add up. `share` is the part of the samples that `values` covers.
void add_term(Objective& objective, const std::string& name, double weight, const Tensor& values,
              double share = 1) {
  const Tensor mean = share * values.mean();
  auto& terms = objective.terms;
  const auto term = std::ranges::find(terms, name, [](const auto& entry) { return entry.first; });
  if (term == terms.end()) {
    terms.emplace_back(name, mean.detach());
  } else {
    term->second = term->second + mean.detach();
  }
  objective.total = objective.total.defined() ? objective.total + weight * mean : weight * mean;
}

void add_confidence_terms(Objective& objective, const ConfidenceLogits& logits, const Tensor& x,
                          const Features& features, const Labels& labels, const LossWeights& w,
                          double share) {
  nn::probe("train.plddt_logits", logits.plddt);
  nn::probe("train.resolved_logits", logits.resolved);
  nn::probe("train.pae_logits", logits.pae);
  nn::probe("train.pde_logits", logits.pde);
  const Tensor trusted =
      (labels.resolution >= w.best_resolution) & (labels.resolution <= w.worst_resolution);
  const auto add = [&](const std::string& name, double weight, const Tensor& values) {
    add_term(objective, name, w.confidence * weight, values * trusted, share);
  };
  add("plddt", 1, losses::plddt(logits.plddt, x, features, labels));
  add("pde", 1, losses::pde(logits.pde, x, features, labels));
  add("resolved", 1, losses::resolved(logits.resolved, features, labels));
  if (w.pae > 0) add("pae", w.pae, losses::pae(logits.pae, x, features, labels));
}

Tensor roll_out(const Network& network, const Diffusion::Prepared& prepared,
                const weights::Sampling& sampling, const Draws& draws) {
  const at::NoGradGuard no_gradients;
  const auto denoise = [&](const Tensor& x_noisy, const Tensor& sigma) {
    return network.diffusion.denoise(x_noisy, sigma, prepared);
  };
  return sample(denoise, prepared.present, sampling, {&draws});
}

Labels labels_for(const Batch& batch, const Tensor& rollout, const StepOptions& options) {
  if (!options.match_symmetric_atoms) return batch.labels;
  return match_symmetric_atoms(batch.labels, batch.examples, rollout);
}

void add_diffusion_terms(Objective& objective, const Tensor& x, const Tensor& sigma,
                         const Features& features, const Labels& labels,
                         const StepOptions& options) {
  const LossWeights& w = options.weights;
  const double share = static_cast<double>(x.size(1)) / options.diffusion_samples;
  const auto add = [&](const std::string& name, double weight, const Tensor& values) {
    add_term(objective, name, w.diffusion * weight, values, share);
  };
  if (w.bond > 0) add("bond", w.bond, losses::bond(x, sigma, labels));
  if (w.smooth_lddt > 0)
    add("smooth_lddt", w.smooth_lddt, losses::smooth_lddt(x, features, labels));
  add("mse", 1, losses::mse(x, sigma, features, labels));
}

void add_diffusion_in_chunks(Objective& objective, const Network& network,
                             Diffusion::Prepared prepared, const Noised& noised,
                             const Features& features, const Labels& labels,
                             const StepOptions& options) {
  const Tensors x_noisy = noised.x.split(options.diffusion_chunk, 1);
  const Tensors sigma = noised.sigma.split(options.diffusion_chunk, 1);
  const std::vector<Tensor*> fields = prepared.tensors();
  Tensors inputs;
  for (const Tensor* field : fields) inputs.push_back(*field);
  const Tensor earlier = std::exchange(objective.total, {});
  const auto chunk_loss = [&](const Tensors& same_inputs, int64_t chunk) {
    for (size_t i = 0; i < fields.size(); ++i) *fields[i] = same_inputs[i];
    const Tensor x = network.diffusion.denoise(x_noisy[chunk], sigma[chunk], prepared);
    add_diffusion_terms(objective, x, sigma[chunk], features, labels, options);
    return std::exchange(objective.total, {});
  };
  const Tensor sum = nn::summed_in_turn(inputs, std::ssize(sigma), chunk_loss);
  objective.total = earlier + sum;
}

}  // namespace

Objective evaluate_objective(const Network& network, const Batch& batch, const StepOptions& options,
                             const Draws& draws, const Dropout& dropout) {
  const nn::RecomputeMode recompute(options.recompute);
  const Features& features = batch.features;
  const LossWeights& w = options.weights;
  const TrunkOutput trunk = network.trunk(features, options.cycles, draws, dropout);
  const Diffusion::Prepared prepared = network.diffusion.prepare(trunk, features);

  Objective objective;
  Labels labels = batch.labels;
  if (options.rollout.steps > 0 && (options.match_symmetric_atoms || w.confidence > 0)) {
    const Tensor rollout = roll_out(network, prepared, options.rollout, draws);
    nn::probe("train.x_rollout", rollout);
    labels = labels_for(batch, rollout, options);
    if (w.confidence > 0) {
      const ConfidenceLogits logits =
          network.confidence(network.confidence.prepare(trunk), rollout, features, dropout);
      add_confidence_terms(objective, logits, rollout, features, labels, w, 1);
    }
  }

  const Noised noised = add_noise(labels, options.diffusion_samples, network.generation, draws);
  const Tensor distogram = network.distogram(trunk.z);
  nn::probe("label.permuted_coordinate", labels.positions);
  nn::probe("label.permuted_coordinate_mask", labels.resolved);
  nn::probe("train.sigma", noised.sigma);
  nn::probe("train.x_noisy", noised.x);
  nn::probe("train.distogram_logits", distogram);
  add_term(objective, "distogram", w.distogram, losses::distogram(distogram, features, labels));
  if (options.diffusion_chunk > 0 && options.diffusion_chunk < options.diffusion_samples) {
    add_diffusion_in_chunks(objective, network, prepared, noised, features, labels, options);
  } else {
    objective.x_denoised = network.diffusion.denoise(noised.x, noised.sigma, prepared);
    nn::probe("train.x_denoised", objective.x_denoised);
    add_diffusion_terms(objective, objective.x_denoised, noised.sigma, features, labels, options);
  }
  return objective;
}

Objective evaluate_confidence(const Network& network, const Batch& batch,
                              const StepOptions& options, const Draws& draws,
                              const Dropout& dropout) {
  const nn::RecomputeMode recompute(options.recompute);
  const Features& features = batch.features;
  TrunkOutput trunk;
  Tensor rollouts;
  {
    const at::NoGradGuard no_gradients;
    trunk = network.trunk(features, options.rollout.cycles, draws);
    rollouts =
        roll_out(network, network.diffusion.prepare(trunk, features), options.rollout, draws);
  }
  const Streams prepared = network.confidence.prepare(trunk);
  Objective objective;
  for (const Tensor& rollout : rollouts.split(1, 1)) {
    add_confidence_terms(objective, network.confidence(prepared, rollout, features, dropout),
                         rollout, features, labels_for(batch, rollout, options), options.weights,
                         1.0 / options.rollout.samples);
  }
  return objective;
}

}  // namespace stemloop::fold
