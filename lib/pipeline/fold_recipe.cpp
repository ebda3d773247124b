#include "pipeline/fold_recipe.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace stemloop::pipeline {

weights::Sampling QuickSampling::over(weights::Sampling sampling) const {
  if (cycles > 0) sampling.cycles = cycles;
  if (steps > 0) sampling.steps = steps;
  sampling.samples = samples;
  return sampling;
}

std::vector<cli::Setting> FoldRecipe::settings() {
  weights::FoldArchitecture& a = model.architecture;
  fold::LossWeights& w = step.weights;
  std::vector<cli::Setting> all{
      {"model.name", &model.name},
      {"model.needs_start", &needs_start},
      {"model.licence", &model.licence},
      {"model.training_cutoff", &model.training_cutoff},
      {"model.language_model", &model.language_model},
      {"architecture.c_s", &a.c_s},
      {"architecture.c_z", &a.c_z},
      {"architecture.c_input", &a.c_input},
      {"architecture.c_atom", &a.c_atom},
      {"architecture.c_atompair", &a.c_atompair},
      {"architecture.c_token", &a.c_token},
      {"architecture.c_fourier", &a.c_fourier},
      {"architecture.c_msa", &a.c_msa},
      {"architecture.atom_heads", &a.atom_heads},
      {"architecture.single_heads", &a.single_heads},
      {"architecture.triangle_heads", &a.triangle_heads},
      {"architecture.diffusion_heads", &a.diffusion_heads},
      {"architecture.input_atom_blocks", &a.input_atom_blocks},
      {"architecture.atom_blocks", &a.atom_blocks},
      {"architecture.template_blocks", &a.template_blocks},
      {"architecture.msa_blocks", &a.msa_blocks},
      {"architecture.pairformer_blocks", &a.pairformer_blocks},
      {"architecture.diffusion_blocks", &a.diffusion_blocks},
      {"architecture.confidence_blocks", &a.confidence_blocks},
      {"sampling.cycles", &model.sampling.cycles},
      {"sampling.steps", &model.sampling.steps},
      {"sampling.gamma0", &model.sampling.gamma0},
      {"sampling.step_scale", &model.sampling.step_scale},
      {"fusion.position", &a.fusion_position},
      {"fusion.method", &a.fusion_method},
      {"data.shortest", &data.filter.shortest},
      {"data.longest", &data.filter.longest},
      {"data.worst_resolution", &data.filter.worst_resolution},
      {"data.most_of_one_base", &data.filter.most_of_one_base},
      {"data.most_unknown", &data.filter.most_unknown},
      {"data.released_from", &data.filter.released_from},
      {"data.released_until", &data.filter.released_until},
      {"data.alignments", &data.alignments},
      {"data.weight_by_cluster", &data.weight_by_cluster},
      {"batch.crop_tokens", &batch.crop_tokens},
      {"batch.spatial_crop_chance", &batch.spatial_crop_chance},
      {"batch.targets", &batch.targets},
      {"batch.tokens", &batch.tokens},
      {"step.cycles", &step.cycles},
      {"step.diffusion_samples", &step.diffusion_samples},
      {"step.diffusion_chunk", &step.diffusion_chunk},
      {"step.rollout_steps", &step.rollout.steps},
      {"step.rollout_every", &rollout_every},
      {"step.match_symmetric_atoms", &step.match_symmetric_atoms},
      {"step.recompute", &step.recompute},
      {"step.pair_dropout", &pair_dropout},
      {"step.msa_dropout", &msa_dropout},
      {"loss.diffusion", &w.diffusion},
      {"loss.bond", &w.bond},
      {"loss.smooth_lddt", &w.smooth_lddt},
      {"loss.distogram", &w.distogram},
      {"loss.confidence", &w.confidence},
      {"loss.pae", &w.pae},
      {"loss.best_resolution", &w.best_resolution},
      {"loss.worst_resolution", &w.worst_resolution},
      {"validation.share", &validation.share},
      {"validation.targets", &validation.targets},
      {"validation.longest", &validation.longest},
      {"validation.cycles", &validation.sampling.cycles},
      {"validation.sampler_steps", &validation.sampling.steps},
      {"validation.samples", &validation.sampling.samples},
      {"confidence.cycles", &confidence_sampling.cycles},
      {"confidence.sampler_steps", &confidence_sampling.steps},
      {"confidence.samples", &confidence_sampling.samples},
      {"train.low_rank", &low_rank},
  };
  for (const auto& [section, stage] :
       {std::pair{"adapters.", &adapters}, {"confidence.", &confidence}}) {
    all.insert(all.end(), {{cat(section, "steps"), &stage->steps},
                           {cat(section, "warmup_steps"), &stage->warmup_steps},
                           {cat(section, "schedule"), &stage->schedule},
                           {cat(section, "rate"), &stage->rate},
                           {cat(section, "ema_decay"), &stage->ema_decay}});
  }
  std::ranges::copy(train.settings(), std::back_inserter(all));
  return all;
}

namespace {

void check(const FoldRecipe& recipe, const std::string& source) {
  const weights::FoldModel& model = recipe.model;
  const BatchOptions& batch = recipe.batch;
  const fold::StepOptions& step = recipe.step;
  const auto require = [&](bool holds, const char* rule) {
    if (!holds) throw InputError(source, rule);
  };
  const auto divides = [](int heads, int width) {
    return heads > 0 && width > 0 && width % heads == 0;
  };
  const auto is_rate = [](double rate) { return rate >= 0 && rate < 1; };
  const weights::FoldArchitecture& a = model.architecture;
  const fold::LossWeights& w = step.weights;
  require(divides(a.atom_heads, a.c_atom) && divides(a.single_heads, a.c_s) &&
              divides(a.triangle_heads, a.c_z) && divides(a.diffusion_heads, a.c_token),
          "c_atom, c_s, c_z and c_token must be positive multiples of their numbers of heads");
  require(std::min({a.c_input, a.c_atompair, a.c_fourier, a.c_msa}) > 0,
          "c_input, c_atompair, c_fourier and c_msa must be positive");
  require(std::min({model.sampling.cycles, model.sampling.steps, batch.crop_tokens, batch.targets,
                    step.cycles, step.diffusion_samples, recipe.rollout_every}) > 0,
          "sampling.cycles, sampling.steps, batch.crop_tokens, batch.targets, step.cycles, "
          "step.diffusion_samples and step.rollout_every must be positive");
  require(is_rate(recipe.pair_dropout) && is_rate(recipe.msa_dropout),
          "dropout must be at least 0 and below 1");
  require(std::min({w.diffusion, w.bond, w.smooth_lddt, w.distogram, w.confidence, w.pae}) >= 0,
          "loss weights cannot be negative");
  require(std::min({step.diffusion_chunk, step.rollout.steps, batch.tokens, recipe.low_rank}) >= 0,
          "step.diffusion_chunk, step.rollout_steps, batch.tokens and train.low_rank cannot be "
          "negative");
  const ValidationOptions& validation = recipe.validation;
  require(is_rate(validation.share), "validation.share must be at least 0 and below 1");
  require(std::min(validation.targets, validation.longest) > 0,
          "validation.targets and validation.longest must be positive");
  for (const QuickSampling& sampling : {validation.sampling, recipe.confidence_sampling}) {
    require(sampling.cycles >= 0 && sampling.steps >= 0 && sampling.samples > 0,
            "in [validation] and [confidence], samples must be positive, and cycles and "
            "sampler_steps 0 or more");
  }
  const std::string& alignments = recipe.data.alignments;
  require(alignments == "available" || alignments == "required" || alignments == "none",
          "data.alignments must be available, required or none");
  require(recipe.low_rank == 0 || recipe.needs_start,
          "train.low_rank adapts a trained model, so it needs model.needs_start = true");
  recipe.data.filter.validate();
  try {
    weights::check_architecture(a);
  } catch (const Error& error) {
    throw InputError(source, error.what());
  }
}

bool same_tensors(const weights::FoldArchitecture& first, const weights::FoldArchitecture& second) {
  return std::ranges::equal(
      weights::fold_layout(first), weights::fold_layout(second),
      [](const auto& a, const auto& b) { return a.name == b.name && a.shape == b.shape; });
}

}  // namespace

FoldRecipe read_fold_recipe(const std::string& name, const std::vector<std::string>& overrides,
                            const std::optional<io::Safetensors>& start) {
  const weights::FoldModel earlier =
      start ? weights::describe_fold_model(*start) : weights::FoldModel();
  FoldRecipe recipe{.model = earlier};
  recipe.model.name = "trained";
  recipe.model.training_cutoff.clear();  // New data ends the earlier one.
  cli::apply_recipe("fold", name, overrides, recipe.settings());
  check(recipe, name);
  if (recipe.needs_start && !start) {
    throw UsageError("the recipe ", name, " continues from a model; name one with --model");
  }
  const weights::FoldArchitecture& was = earlier.architecture;
  if (was.lm_width > 0 && (recipe.model.architecture.fusion_position != was.fusion_position ||
                           recipe.model.architecture.fusion_method != was.fusion_method)) {
    throw InputError(start->path(), "is already fused (", was.fusion_position, ", ",
                     was.fusion_method, "), in another way than the recipe ", name,
                     " asks for; start from a model without fusion");
  }
  if (start && !same_tensors(recipe.model.architecture, earlier.architecture)) {
    throw InputError(start->path(), "has another architecture than the recipe ", name,
                     " sets; use a recipe that sets none, such as finetune");
  }
  if (recipe.model.language_model.empty()) recipe.model.language_model = earlier.language_model;
  return recipe;
}

}  // namespace stemloop::pipeline
