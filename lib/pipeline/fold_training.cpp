#include "pipeline/fold_training.hpp"

#include <filesystem>
#include <optional>
#include <utility>

#include "core/log.hpp"
#include "io/output.hpp"
#include "nn/low_rank.hpp"
#include "pipeline/fold_comparison.hpp"
#include "pipeline/fold_data.hpp"
#include "pipeline/fold_passes.hpp"
#include "train/run_folder.hpp"
#include "weights/language_model.hpp"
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
  log::note("fusing with ", language.name, ": ", model.architecture.fusion_position, ", ",
            model.architecture.fusion_method);
  if (model.licence.find(language.licence) != std::string::npos) return;
  log::warn("the result needs ", language.name, ", whose licence is ", language.licence);
  model.licence += cat(model.licence.empty() ? "" : "; ", language.name, ": ", language.licence);
}

// Whatever the starting model lacks starts fresh. New adapters change nothing at first. The file
// is mapped anew, so that its pages leave memory with these tensors.
nn::NamedTensors first_values(const std::optional<io::Safetensors>& start,
                              const weights::FoldArchitecture& architecture, const Random& random) {
  nn::NamedTensors values =
      start ? nn::map_tensors(io::Safetensors(start->path())) : nn::NamedTensors();
  weights::Layout missing = weights::fold_layout(architecture);
  std::erase_if(missing,
                [&](const weights::TensorSpec& spec) { return values.contains(spec.name); });
  values.merge(nn::initial_tensors(missing, random));
  return values;
}

struct Run {
  const train::RunOptions& options;
  const FoldRecipe& recipe;
  const FoldData& data;
  const train::Processes& processes;
  std::string settings;  // recipe.ini
  Random random{options.seed};

  [[nodiscard]] std::string path(const std::string& name) const {
    return std::filesystem::path(options.output) / name;
  }

  void write_model(const std::string& file, const nn::NamedTensors& values, bool half) const {
    const nn::NamedTensors stored =
        nn::storable_tensors(values, weights::fold_layout(recipe.model.architecture), half);
    weights::write_fold_model(file, recipe.model, nn::view_tensors(stored));
  }

  [[nodiscard]] std::string identity(const Stage& stage, const std::string& start_hash) const {
    return cat(stage_settings(stage, recipe), "seed = ", options.seed,
               "\ndata = ", data.inputs.set.hash(),
               "\nvalidation = ", data.validation.inputs.set.hash(), "\nstart = ", start_hash,
               "\nlanguage_model = ", recipe.model.language_model_hash, "\n");
  }

  [[nodiscard]] train::Outcome train_stage(const Stage& stage, nn::NamedTensors values,
                                           const std::string& start_hash, int64_t stop_at) const {
    const Random own = random.fork(stage.name);
    train::Task task;
    task.parameters = stage_parameters(stage, recipe, std::exchange(values, {}),
                                       processes.runtime().device, own.fork("low_rank"));
    int64_t trained = 0;
    for (const auto& [name, value] : task.parameters) {
      if (value.requires_grad()) trained += value.numel();
    }
    log::note("stage [", stage.name, "]: ", trained, " parameters learn (",
              processes.runtime().describe(), ")");
    task.identity = identity(stage, start_hash);
    const FoldPasses passes(stage, recipe, data.inputs, data.training, task.parameters,
                            processes.runtime(), own);
    task.load = [&](int64_t step, int64_t part) { return passes.load(step, part); };
    train::Options schedule = stage.options;
    if (data.validation.targets.empty()) {
      schedule.validate_every = schedule.patience = 0;
    } else {
      // The same noise every time, so that scores differ by the weights alone.
      task.validate = [&](const nn::NamedTensors& averaged) {
        return summarise(
            data.validation.score(nn::merge_low_rank(averaged),
                                  recipe.validation.sampling.over(recipe.model.sampling),
                                  random.fork("validation"), processes),
            stage.kind == Stage::Kind::kConfidence);
      };
    }
    task.save_model = [&](const std::string& file, const nn::NamedTensors& averaged) {
      const at::NoGradGuard no_gradients;
      // What an earlier --max-steps left is out of date from here on.
      for (const char* name :
           {"model.safetensors", "before_after.tsv", "before_after_targets.tsv"}) {
        std::filesystem::remove(path(name));
      }
      write_model(file, nn::merge_low_rank(averaged), /*half=*/false);
      io::write_file(path("recipe.ini"), settings);
      io::write_file(path("split.tsv"), data.split_table);
    };
    return train::run(task, schedule, processes, path(stage.name), stop_at);
  }

  // With the model's full sampling, and other noise than validation chose the step by.
  void compare(const nn::NamedTensors& before, const nn::NamedTensors& after) const {
    const Validation& validation = data.validation;
    log::note("predicting ", validation.targets.size(), " validation targets, before and after");
    const auto score = [&](const nn::NamedTensors& values) {
      return validation.score(values, recipe.model.sampling, random.fork("comparison"), processes);
    };
    const std::vector<TargetScores> earlier = score(before);
    const std::vector<TargetScores> later = score(after);
    if (!processes.leads()) return;
    std::vector<ComparedTarget> targets;
    for (size_t i = 0; i < earlier.size(); ++i) {
      const data::Entry& entry = validation.inputs.set.entries()[validation.targets[i]];
      targets.push_back({entry.name, entry.cluster, earlier[i], later[i]});
    }
    const std::string table = comparison_table(targets);
    io::write_file(path("before_after_targets.tsv"), comparison_by_target(targets));
    io::write_file(path("before_after.tsv"), table);
    io::write_file("-", table);
  }

  void train_all(const std::vector<Stage>& stages,
                 const std::optional<io::Safetensors>& start) const {
    const auto first = [&] {
      return first_values(start, recipe.model.architecture, random.fork("parameters"));
    };
    nn::NamedTensors values = first();
    std::string hash = recipe.model.hash;
    int64_t done = 0;
    bool finished = true;
    for (const Stage& stage : stages) {
      finished = finished && (options.max_steps == 0 || done < options.max_steps);
      if (!finished) {
        if (!std::filesystem::exists(path(stage.name + "/checkpoint.safetensors"))) break;
        throw UsageError("the run is already past --max-steps, in its stage [", stage.name,
                         "]; raise it or leave it out");
      }
      const train::Outcome outcome =
          train_stage(stage, std::exchange(values, {}), hash,
                      options.max_steps == 0 ? 0 : options.max_steps - done);
      const io::Safetensors result(path(stage.name + "/model.safetensors"));
      hash = weights::describe_fold_model(result).hash;
      values = nn::map_tensors(result);
      done += outcome.steps;
      finished = outcome.finished;
    }
    if (processes.leads()) {
      write_model(path("model.safetensors"), values, recipe.train.half_precision_model);
      log::note("the result is ", path("model.safetensors"));
    }
    if (finished && start && !data.validation.targets.empty()) compare(first(), values);
    processes.wait_for_all();
  }
};

// A run replaces its own models, so it must not start from one of them.
void check_start_is_elsewhere(const io::Safetensors& start, const std::string& output) {
  namespace fs = std::filesystem;
  for (const char* stage : {".", "adapters", "train", "confidence"}) {
    std::error_code absent;
    if (fs::equivalent(start.path(), fs::path(output) / stage / "model.safetensors", absent)) {
      throw UsageError("--model is a file that this run would replace; choose another -o");
    }
  }
}

}  // namespace

void train_fold_model(const FoldTrainingRequest& request) {
  const train::Processes processes(request.run.compute);
  std::optional<io::Safetensors> start;
  std::optional<weights::FoldModel> earlier;
  if (!request.model.empty()) {
    earlier = weights::describe_fold_model(
        start.emplace(weights::find_model(Family::kFold, request.model)));
    check_start_is_elsewhere(*start, request.run.output);
  }
  FoldRecipe recipe = read_fold_recipe(request.run.recipe, request.run.overrides, start);
  weights::FoldModel& model = recipe.model;
  if (!request.language_model.empty()) model.language_model = request.language_model;
  const std::string settings = cli::format_recipe(recipe.settings());
  std::optional<io::Safetensors> language;
  if (!model.language_model.empty()) {
    record_fusion(language.emplace(weights::find_model(Family::kLanguage, model.language_model)),
                  model);
  }
  const std::vector<Stage> stages = plan_stages(recipe, processes.count());
  train::check_folder(request.run.output);
  std::optional<train::FolderLock> lock;
  if (processes.leads()) lock.emplace(request.run.output);

  const FoldData data = prepare_data(request, recipe, language, processes);
  data.describe(recipe, earlier);
  Run{request.run, recipe, data, processes, settings}.train_all(stages, start);
}

}  // namespace stemloop::pipeline
