#include "pipeline/fold_data.hpp"

#include <ATen/Parallel.h>

#include <algorithm>
#include <numeric>

#include "core/log.hpp"

namespace stemloop::pipeline {
namespace {

std::set<std::string> sequences_of(const data::TrainingSet& set, const EntryIndices& indices) {
  std::set<std::string> sequences;
  for (const size_t index : indices) {
    const data::Entry& entry = set.entries()[index];
    sequences.insert(entry.sequences.begin(), entry.sequences.end());
  }
  return sequences;
}

Split checked_split(const data::TrainingSet& set, const FoldTrainingRequest& request,
                    const FoldRecipe& recipe) {
  const double share = request.validation.empty() ? recipe.validation.share : 0;
  Split split = split_entries(set.entries(), recipe.data.filter, share);
  const size_t left_out = set.entries().size() - split.training.size() - split.held_out.size();
  if (split.training.empty()) {
    const auto first = std::ranges::find_if_not(split.objections, &std::string::empty);
    throw InputError(request.data, "the recipe's [data] section leaves nothing to train on; for ",
                     set.entries()[first - split.objections.begin()].name, ": ", *first);
  }
  log::note("training on ", split.training.size(), " entries; ", split.held_out.size(),
            " held out, ", left_out, " left out by the recipe");
  return split;
}

bool uses_alignments(const data::TrainingSet& set, const std::set<std::string>& sequences,
                     const FoldTrainingRequest& request, const FoldRecipe& recipe) {
  if (recipe.data.alignments == "none") return false;
  if (!recipe.changes_structures() && !recipe.model.uses_rna_alignments) return false;
  const auto aligned =
      std::ranges::count_if(sequences, [&](const std::string& s) { return set.has_alignment(s); });
  if (aligned == 0 && recipe.data.alignments == "required") {
    throw InputError(request.data, "has no alignments, which the recipe needs; make the set with ",
                     "`rna-data structures --msa FOLDER`");
  }
  if (aligned == 0) return false;
  if (recipe.batch.targets > 1) {
    throw UsageError("alignments differ in depth, so they need batch.targets = 1; raise ",
                     "train.batch in its place, or set data.alignments = none");
  }
  log::note(aligned, " of ", sequences.size(), " training sequences have an alignment");
  return true;
}

void report_validation(const Validation& validation, const std::set<std::string>& trained,
                       const FoldTrainingRequest& request, const ValidationOptions& options) {
  if (validation.targets.empty()) {
    if (!request.validation.empty()) {
      throw InputError(request.validation, "has no entry of at most ", options.longest,
                       " tokens; raise validation.longest");
    }
    if (options.share == 0) return;
    log::warn("no cluster of at most ", options.longest,
              " tokens can be held out, so nothing will ",
              "stop training early or show whether it helped; add unrelated structures, raise ",
              "validation.share or validation.longest, or give --validation");
    return;
  }
  const std::set<std::string> own = sequences_of(validation.inputs.set, validation.targets);
  const auto shared =
      std::ranges::count_if(own, [&](const auto& s) { return trained.contains(s); });
  if (shared > 0) {
    log::warn(shared, " of ", own.size(), " validation sequences are also trained on, so their ",
              "scores say nothing about new RNAs");
  }
}

}  // namespace

void FoldData::describe(FoldRecipe& recipe,
                        const std::optional<weights::FoldModel>& earlier) const {
  weights::FoldModel& model = recipe.model;
  if (inputs.uses_alignments) model.uses_rna_alignments = true;
  if (recipe.data.alignments == "none" && recipe.changes_structures()) {
    model.uses_rna_alignments = false;
  }
  if (!model.training_cutoff.empty()) return;
  std::set<std::string> dates;  // An unknown date is empty, and sorts first.
  if (earlier) dates.insert(earlier->training_cutoff);
  for (const size_t index : training) dates.insert(inputs.set.entries()[index].release_date);
  if (!dates.begin()->empty()) model.training_cutoff = *dates.rbegin();
}

FoldData prepare_data(const FoldTrainingRequest& request, const FoldRecipe& recipe,
                      const std::optional<io::Safetensors>& language_model,
                      const train::Processes& processes) {
  const auto open = [&](const std::string& path) {
    return data::TrainingSet(path, request.component_files, at::get_num_threads());
  };
  const data::TrainingSet set = open(request.data);
  const Split split = checked_split(set, request, recipe);
  std::set<std::string> sequences = sequences_of(set, split.training);
  FoldInputs inputs{set, recipe.model.architecture,
                    uses_alignments(set, sequences, request, recipe)};

  Validation validation{inputs, split.held_out};
  if (!request.validation.empty()) {
    validation.inputs.set = open(request.validation);
    validation.targets.resize(validation.inputs.set.entries().size());
    std::iota(validation.targets.begin(), validation.targets.end(), 0);
  }
  validation.targets = choose_validation_targets(validation.inputs.set.entries(),
                                                 validation.targets, recipe.validation);
  report_validation(validation, sequences, request, recipe.validation);

  if (language_model) {
    sequences.merge(sequences_of(validation.inputs.set, validation.targets));
    inputs.embeddings = validation.inputs.embeddings = std::make_shared<const EmbeddingFiles>(
        gather_embeddings(sequences, *language_model, request.features,
                          request.run.output + "/embeddings", processes));
  } else if (!request.features.empty()) {
    throw UsageError(
        "--features holds embeddings, but no language model is fused; name it with --lm");
  }
  return {inputs, split.training, validation, describe_split(set.entries(), split)};
}

}  // namespace stemloop::pipeline
