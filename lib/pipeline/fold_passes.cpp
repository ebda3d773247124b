#include "pipeline/fold_passes.hpp"

#include <utility>

#include "core/log.hpp"
#include "core/text.hpp"
#include "nn/low_rank.hpp"

namespace stemloop::pipeline {
namespace {

// The confidence losses are zero outside a range of resolutions, so their own stage draws nothing
// else.
EntryIndices useful_entries(const Stage& stage, const FoldRecipe& recipe,
                            const std::vector<data::Entry>& entries, const EntryIndices& pool) {
  const fold::LossWeights& w = recipe.step.weights;
  EntryIndices trusted = pool;
  const size_t others = std::erase_if(trusted, [&](size_t index) {
    const float resolution = entries[index].resolution;
    return resolution < static_cast<float>(w.best_resolution) ||
           resolution > static_cast<float>(w.worst_resolution);
  });
  const bool is_own_stage = stage.kind == Stage::Kind::kConfidence;
  const bool learns = is_own_stage || (stage.kind == Stage::Kind::kTrain && w.confidence > 0 &&
                                       recipe.step.rollout.steps > 0);
  if (learns && others > 0) {
    const std::string message =
        cat("the confidence head cannot learn from ", others, " of ", pool.size(),
            " entries, which state no resolution from ", w.best_resolution, " to ",
            w.worst_resolution, " A; see loss.best_resolution and loss.worst_resolution");
    if (is_own_stage && trusted.empty()) throw Error(message);
    log::note(message);
  }
  return is_own_stage ? trusted : pool;
}

fold::StepOptions step_options(const Stage& stage, const FoldRecipe& recipe) {
  fold::StepOptions options = recipe.step;
  const weights::Sampling& sampling = recipe.model.sampling;
  if (stage.kind == Stage::Kind::kConfidence) {
    options.rollout = recipe.confidence_sampling.over(sampling);
    options.weights.confidence = options.weights.pae = 1;
    return options;
  }
  if (stage.kind == Stage::Kind::kAdapters) options.weights.confidence = 0;
  options.rollout.gamma0 = sampling.gamma0;
  options.rollout.step_scale = sampling.step_scale;
  options.rollout.msa_max_rows = sampling.msa_max_rows;  // Training draws depths from 1 up.
  return options;
}

}  // namespace

FoldPasses::FoldPasses(const Stage& stage, const FoldRecipe& recipe, const FoldInputs& inputs,
                       const EntryIndices& pool, const nn::NamedTensors& parameters,
                       const ops::Runtime& runtime, const Random& random)
    : tunes_confidence_(stage.kind == Stage::Kind::kConfidence),
      recipe_(recipe),
      inputs_(inputs),
      sampler_(inputs.set.entries(), useful_entries(stage, recipe, inputs.set.entries(), pool),
               recipe.data.weight_by_cluster, recipe.batch),
      options_(step_options(stage, recipe)),
      parameters_(parameters),
      runtime_(runtime),
      random_(random) {}

train::Part FoldPasses::load(int64_t step, int64_t part) const {
  const Random random = random_.fork(step).fork(part);
  fold::Batch batch = load_batch(inputs_, sampler_.draw(random.fork("targets")), recipe_.batch,
                                 random.fork("batch"));
  return [this, step, random, batch = std::move(batch)] {
    std::vector<std::string> names;
    names.reserve(batch.examples.size());
    for (const data::Example& example : batch.examples) names.push_back(example.name);
    fold::Objective objective = evaluate(batch, step, random);
    return train::Loss{objective.total, std::move(objective.terms), join(names)};
  };
}

fold::Objective FoldPasses::evaluate(fold::Batch batch, int64_t step, const Random& random) const {
  batch.features = batch.features.to(runtime_.device);
  batch.labels = batch.labels.to(runtime_.device);
  const fold::Network network(nn::Scope(nn::merge_low_rank(parameters_), runtime_));
  const fold::Dropout dropout(recipe_.pair_dropout, recipe_.msa_dropout, random.fork("dropout"));
  fold::StepOptions options = options_;
  const fold::SeededDraws draws(random, options.rollout);
  if (tunes_confidence_) return fold::evaluate_confidence(network, batch, options, draws, dropout);
  // All parts of a step take as many cycles, so that no process waits for another.
  options.cycles = 1 + static_cast<int>(random_.fork(step).fork("cycles").below(options.cycles));
  if (step % recipe_.rollout_every != 0) options.rollout.steps = 0;
  return fold::evaluate_objective(network, batch, options, draws, dropout);
}

}  // namespace stemloop::pipeline
