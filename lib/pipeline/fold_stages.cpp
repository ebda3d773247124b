#include "pipeline/fold_stages.hpp"

#include <algorithm>
#include <string_view>

#include "core/error.hpp"
#include "nn/low_rank.hpp"
#include "weights/fusion_layout.hpp"

namespace stemloop::pipeline {
namespace {

using enum Stage::Kind;

train::Options with_schedule(train::Options options, const StageSchedule& own) {
  options.steps = own.steps;
  options.warmup_steps = own.warmup_steps;
  options.schedule = own.schedule;
  options.rate = own.rate;
  options.ema_decay = own.ema_decay;
  options.minutes = options.warmup_share = options.ema_share = 0;
  return options;
}

bool is_adapter(std::string_view name) { return name.starts_with(weights::kFusionPrefix); }
bool is_confidence(std::string_view name) { return name.starts_with("confidence_head."); }

bool trains(const Stage& stage, const FoldRecipe& recipe, std::string_view name) {
  if (stage.kind == kAdapters) return is_adapter(name);
  if (stage.kind == kConfidence) return is_confidence(name);
  const bool has_confidence_loss =
      recipe.step.weights.confidence > 0 && recipe.step.rollout.steps > 0;
  return has_confidence_loss || !is_confidence(name);
}

}  // namespace

std::vector<Stage> plan_stages(const FoldRecipe& recipe, int process_count) {
  std::vector<Stage> stages{
      {kAdapters, "adapters", with_schedule(recipe.train, recipe.adapters)},
      {kTrain, "train", recipe.train},
      {kConfidence, "confidence", with_schedule(recipe.train, recipe.confidence)}};
  std::erase_if(stages, [&](const Stage& stage) {
    return stage.options.steps == 0 ||
           (stage.kind == kAdapters && recipe.model.architecture.lm_width == 0);
  });
  if (stages.empty()) {
    throw UsageError(
        "nothing to train: train.steps and confidence.steps are 0, and ",
        recipe.adapters.steps == 0 ? "so is adapters.steps" : "there are no adapters without --lm");
  }
  for (const Stage& stage : stages) {
    try {
      stage.options.validate(process_count);
    } catch (const UsageError& error) {
      if (stage.kind == kTrain) throw;
      throw UsageError("in the stage [", stage.name, "], ", error.what());
    }
  }
  return stages;
}

nn::NamedTensors stage_parameters(const Stage& stage, const FoldRecipe& recipe,
                                  const nn::NamedTensors& values, at::Device device,
                                  const Random& random) {
  // Frozen tensors can stay in the mapped file. If most learn, copying all lets the mapping go.
  const bool copies = stage.kind == kTrain && recipe.low_rank == 0;
  weights::Layout learning;
  nn::NamedTensors parameters;
  for (const weights::TensorSpec& spec : weights::fold_layout(recipe.model.architecture)) {
    const bool learns = trains(stage, recipe, spec.name);
    const bool factored = stage.kind == kTrain && recipe.low_rank > 0 && !is_adapter(spec.name);
    if (learns && !factored) {
      learning.push_back(spec);
      continue;
    }
    parameters[spec.name] = values.at(spec.name).to(device, at::kFloat, false, /*copy=*/copies);
    if (learns) nn::add_low_rank(parameters, spec.name, recipe.low_rank, random);
  }
  parameters.merge(nn::trainable_tensors(values, learning, device));
  if (std::ranges::none_of(parameters, [](const auto& p) { return p.second.requires_grad(); })) {
    throw UsageError("train.low_rank is ", recipe.low_rank, ", which is not low for any matrix of ",
                     "this model; lower it, or set it to 0");
  }
  return parameters;
}

std::string stage_settings(const Stage& stage, FoldRecipe recipe) {
  std::vector<cli::Setting> settings = recipe.settings();
  std::erase_if(settings, [&](const cli::Setting& setting) {
    const std::string& key = setting.key;
    return (stage.kind != kConfidence && key.starts_with("confidence.")) ||
           (stage.kind == kAdapters && (key == "train.steps" || key == "train.rate"));
  });
  return cli::format_recipe(settings);
}

}  // namespace stemloop::pipeline
