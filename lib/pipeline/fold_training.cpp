#include "pipeline/fold_training.hpp"

#include <ATen/Parallel.h>

#include <future>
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

// A checkpoint keeps its architecture and its way of sampling; the recipe names the result.
nn::NamedTensors adopt_checkpoint(const std::string& name, weights::FoldModel& model) {
  const io::Safetensors file(weights::find_model(Family::kFold, name));
  const weights::FoldModel asked = std::exchange(model, weights::describe_fold_model(file));
  log::note("starting from ", model.name);
  model.name = asked.name;
  model.training_cutoff = asked.training_cutoff;  // The checkpoint's no longer holds.
  if (!asked.licence.empty()) model.licence = asked.licence;
  if (model.language_model.empty()) model.language_model = asked.language_model;
  return nn::map_tensors(file);
}

// Whole chains are embedded once, as in prediction, and crops pick their rows.
EmbeddingsBySequence fuse_language_model(const std::string& name,
                                         const std::vector<data::Example>& examples,
                                         const ops::Runtime& runtime, weights::FoldModel& model) {
  const io::Safetensors file(weights::find_model(Family::kLanguage, name));
  const lm::Embedder embedder(file, runtime);
  const weights::LanguageModel& language = embedder.model();
  if (model.architecture.lm_width > 0 && model.language_model_hash != language.hash) {
    throw InputError(file.path(), "is not the ", model.language_model, " (hash ",
                     model.language_model_hash,
                     ") that the checkpoint is fused with; give that "
                     "one with --lm");
  }
  model.language_model = language.name;
  model.language_model_hash = language.hash;
  model.architecture.lm_width = language.architecture.width;
  log::note("fusing with ", language.name, " (", language.licence, ")");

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
  FoldRecipe recipe;
  cli::apply_recipe("fold", request.recipe, request.overrides, recipe.settings());
  recipe.check(request.recipe);
  const std::string settings = cli::format_recipe(recipe.settings());
  const ops::Runtime runtime = ops::start_runtime(request.compute);
  weights::FoldModel& model = recipe.model;
  nn::NamedTensors values;
  if (!request.model.empty()) values = adopt_checkpoint(request.model, model);

  std::vector<data::Example> examples =
      data::read_examples(request.data, mol::Dictionary(request.component_files),
                          model.architecture.generation, at::get_num_threads());
  drop_long_targets(examples, recipe.batch.longest_target, request.data);
  log::note("training on ", examples.size(), " structures (", runtime.describe(), ")");
  const std::string language =
      request.language_model.empty() ? model.language_model : request.language_model;
  EmbeddingsBySequence embeddings;
  if (!language.empty()) embeddings = fuse_language_model(language, examples, runtime, model);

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
