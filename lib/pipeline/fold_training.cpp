#include "pipeline/fold_training.hpp"

#include <ATen/Parallel.h>

#include <future>
#include <optional>
#include <set>
#include <utility>

#include "core/hash.hpp"
#include "core/log.hpp"
#include "io/output.hpp"
#include "lm/embedder.hpp"
#include "mol/dictionary.hpp"
#include "pipeline/fold_batches.hpp"
#include "weights/registry.hpp"

namespace stemloop::pipeline {
namespace {

using weights::Family;

// A fused model is of no use without its language model, so it carries that licence too.
void record_fusion(const io::Safetensors& file, weights::FoldModel& model) {
  const weights::LanguageModel language = weights::describe_language_model(file);
  if (model.architecture.lm_width > 0 && model.language_model_hash != language.hash) {
    throw InputError(file.path(), "is not the language model (hash ", model.language_model_hash,
                     ") that --model is fused with; give that one with --lm");
  }
  model.language_model = language.name;
  model.language_model_hash = language.hash;
  model.architecture.lm_width = language.architecture.width;
  log::note("fusing with ", language.name);
  if (model.licence.find(language.licence) != std::string::npos) return;
  log::warn("the result needs ", language.name, ", whose licence is ", language.licence);
  model.licence += cat(model.licence.empty() ? "" : "; ", language.name, ": ", language.licence);
}

// Whole chains are embedded once, as in prediction, and crops pick their rows.
EmbeddingsBySequence embed_chains(const lm::Embedder& embedder,
                                  const std::vector<data::Example>& examples) {
  std::set<std::string> sequences;
  for (const data::Example& example : examples) {
    for (const mol::Chain& chain : example.complex.chains) {
      if (chain.molecule == seq::Molecule::kRna) sequences.insert(chain.sequence);
    }
  }
  EmbeddingsBySequence embeddings;
  for (seq::Embedding& embedding : embedder.embed({sequences.begin(), sequences.end()})) {
    const std::string sequence = embedding.sequence;
    embeddings.emplace(sequence, std::move(embedding));
  }
  return embeddings;
}

void drop_long_targets(std::vector<data::Example>& examples, int longest,
                       const std::string& folder) {
  if (longest <= 0) return;
  const size_t dropped = std::erase_if(examples, [&](const data::Example& example) {
    return std::ssize(example.complex.tokens) > longest;
  });
  if (examples.empty()) {
    throw InputError(folder, "every structure has over ", longest,
                     " tokens; raise batch.longest_target");
  }
  log::note("leaving out ", dropped, " structures of over ", longest, " tokens");
}

void report_confidence_targets(const std::vector<data::Example>& examples,
                               const FoldRecipe& recipe) {
  const fold::LossWeights& w = recipe.step.weights;
  if (w.confidence == 0 || recipe.step.rollout.steps == 0) return;
  const auto outside = std::ranges::count_if(examples, [&](const data::Example& example) {
    return example.resolution < w.best_resolution || example.resolution > w.worst_resolution;
  });
  if (outside == 0) return;
  log::warn("the confidence head will not learn from ", outside, " of ", examples.size(),
            " structures, which state no resolution from ", w.best_resolution, " to ",
            w.worst_resolution, " A; see loss.best_resolution and loss.worst_resolution");
}

std::string fingerprint(const std::vector<data::Example>& examples) {
  Hasher hasher;
  for (const data::Example& example : examples) {
    hasher.add(example.name);
    hasher.add(std::as_bytes(std::span(example.positions)));
  }
  return hasher.hex();
}

// One step's loss. The next step's batch is prepared meanwhile.
class StepLoss {
 public:
  StepLoss(const FoldBatches& batches, const FoldRecipe& recipe, const ops::Runtime& runtime,
           const Random& random)
      : batches_(batches), recipe_(recipe), runtime_(runtime), random_(random) {}

  train::Loss operator()(const nn::NamedTensors& parameters, int64_t step) {
    fold::Batch batch = step == next_step_ ? next_.get() : draw(step);
    next_step_ = step + 1;
    next_ = std::async(std::launch::async, [this, step] { return draw(step + 1); });
    batch.features = batch.features.to(runtime_.device);
    batch.labels = batch.labels.to(runtime_.device);

    const Random random = random_.fork(step);
    fold::StepOptions options = recipe_.step;
    options.cycles = 1 + static_cast<int>(random.fork("cycles").below(options.cycles));
    options.rollout.gamma0 = recipe_.model.sampling.gamma0;
    options.rollout.step_scale = recipe_.model.sampling.step_scale;
    if (step % recipe_.rollout_every != 0) options.rollout.steps = 0;
    const fold::Dropout dropout(recipe_.pair_dropout, recipe_.msa_dropout, random.fork("dropout"),
                                runtime_.device);
    fold::Objective objective =
        fold::evaluate_objective(fold::Network(nn::Scope(parameters, runtime_)), batch, options,
                                 fold::SeededDraws(random, {}), dropout);
    std::string names;
    for (const data::Example& example : batch.examples) {
      names += (names.empty() ? "" : ", ") + example.name;
    }
    return {objective.total, std::move(objective.terms), names};
  }

 private:
  [[nodiscard]] fold::Batch draw(int64_t step) const {
    return batches_.draw(random_.fork(step).fork("batch"));
  }

  const FoldBatches& batches_;
  const FoldRecipe& recipe_;
  ops::Runtime runtime_;
  Random random_;
  int64_t next_step_ = -1;
  std::future<fold::Batch> next_;
};

}  // namespace

void train_fold_model(const FoldTrainingRequest& request) {
  std::optional<io::Safetensors> start;
  if (!request.model.empty()) start.emplace(weights::find_model(Family::kFold, request.model));
  FoldRecipe recipe = read_fold_recipe(request.recipe, request.overrides, start);
  weights::FoldModel& model = recipe.model;
  if (!request.language_model.empty()) model.language_model = request.language_model;
  const std::string settings = cli::format_recipe(recipe.settings());
  std::optional<io::Safetensors> language;
  if (!model.language_model.empty()) {
    record_fusion(language.emplace(weights::find_model(Family::kLanguage, model.language_model)),
                  model);
  }
  const ops::Runtime runtime = ops::start_runtime(request.compute);
  train::check_folder(request.output);

  std::vector<data::Example> examples =
      data::read_examples(request.data, mol::Dictionary(request.component_files),
                          model.architecture.generation, at::get_num_threads());
  drop_long_targets(examples, recipe.batch.longest_target, request.data);
  log::note("training on ", examples.size(), " structures (", runtime.describe(), ")");
  report_confidence_targets(examples, recipe);
  EmbeddingsBySequence embeddings;
  if (language) embeddings = embed_chains(lm::Embedder(*language, runtime), examples);

  nn::NamedTensors values = start ? nn::map_tensors(*start) : nn::NamedTensors();
  // Whatever the checkpoint lacks starts fresh. New fusion weights are zero, and so change nothing.
  const Random random(request.seed);
  const weights::Layout layout = weights::fold_layout(model.architecture);
  weights::Layout missing = layout;
  std::erase_if(missing,
                [&](const weights::TensorSpec& spec) { return values.contains(spec.name); });
  values.merge(nn::initial_tensors(missing, random.fork("parameters")));

  train::Task task;
  task.parameters = nn::trainable_tensors(std::exchange(values, {}), layout, runtime.device);
  task.identity =
      cat(settings, "seed = ", request.seed, "\ndata = ", fingerprint(examples),
          "\nstart = ", model.hash, "\nlanguage_model = ", model.language_model_hash, "\n");
  const FoldBatches batches(std::move(examples), std::move(embeddings), model.architecture,
                            recipe.batch);
  StepLoss step_loss(batches, recipe, runtime, random.fork("steps"));
  task.loss = [&](int64_t step) { return step_loss(task.parameters, step); };
  task.save_model = [&](const std::string& path, const nn::NamedTensors& averaged) {
    weights::write_fold_model(path, model, nn::view_tensors(averaged));
    io::write_file(request.output + "/recipe.ini", settings);
  };
  train::run(task, recipe.train, request.output, request.max_steps);
}

}  // namespace stemloop::pipeline
