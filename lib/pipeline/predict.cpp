#include "pipeline/predict.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>

#include "core/log.hpp"
#include "io/output.hpp"
#include "io/table.hpp"
#include "pipeline/result_folder.hpp"
#include "pipeline/target_runner.hpp"
#include "seq/alignment_file.hpp"
#include "seq/alignment_reader.hpp"

namespace stemloop::pipeline {
namespace {

namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

void check_features(const std::string& place) {
  if (!fs::exists(place)) throw InputError(place, "no such folder of features");
  if (!fs::is_directory(place) && !place.ends_with(kEmbeddingExtension) &&
      !place.ends_with(seq::kAlignmentExtension)) {
    throw InputError(place, "--features takes a folder, or .emb and .msa files; make those with ",
                     "rna-embed and rna-msa-prep");
  }
  const std::vector<std::string> files = list_features({place}, "");
  const auto has = [&](const char* extension) {
    return std::ranges::any_of(files, [&](const auto& file) { return file.ends_with(extension); });
  };
  if (has(seq::kAlignmentExtension)) return;
  if (const auto raw = std::ranges::find_if(files, seq::is_named_like_alignment);
      raw != files.end()) {
    log::warn(*raw, ": not used; convert it first, with `rna-msa-prep ", *raw, " -o ", place, "`");
  } else if (!has(kEmbeddingExtension)) {
    log::warn(place, ": has no .emb or .msa files; make them with rna-embed and rna-msa-prep");
  }
}

// An earlier run's models must not pass for this one's, nor be lost to a slip on the command line.
std::string set_aside_earlier(const std::string& output, const std::string& name) {
  try {
    const std::optional<fs::path> moved = ResultFolder(output, name).set_aside();
    return moved ? "; an earlier run's models were moved to " + moved->string() : "";
  } catch (const fs::filesystem_error& error) {
    return cat("; any models in its folder are from an earlier run (", error.code().message(), ")");
  }
}

// As a word: a target named "a" is not named by every message with that letter.
bool names_target(const std::string& message, const std::string& name) {
  return std::ranges::any_of(std::array{' ', ':', ',', '\''}, [&](char after) {
    return message.find(cat(after == '\'' ? after : ' ', name, after)) != std::string::npos;
  });
}

void attempt(TargetRunner& runner, const Target& target, const PredictOptions& options,
             Status& status) {
  try {
    const Outcome outcome = runner.run(target);
    status.outcome = outcome;
    const fs::path best = fs::path(options.output) / target.name / model_file(1, options.format);
    log::note(
        best.string(), ": pLDDT ", io::fixed(outcome.plddt, 1), ", pTM ", io::fixed(outcome.ptm, 2),
        outcome.alignment_depth > 0 ? cat(", alignment depth ", outcome.alignment_depth) : "");
  } catch (const std::exception& error) {
    status.failure = describe(error) + set_aside_earlier(options.output, target.name);
  }
}

}  // namespace

void predict_all(const PredictOptions& options) {
  if (options.output == "-" || options.output.empty()) throw UsageError("-o must name a folder");
  for (const std::string& place : options.features) check_features(place);
  const std::vector<Target> targets = read_targets(options.inputs);
  TargetRunner runner(options);

  std::vector<Status> rows;
  rows.reserve(targets.size());
  for (const Target& target : targets) {
    rows.push_back({target.name, target.job.name, runner.model().name});
  }
  const std::string status_path = fs::path(options.output) / kStatusFile;
  Clock::time_point next_save;
  const auto save = [&] {
    const Clock::time_point start = Clock::now();
    io::write_file(status_path, status_table(rows));
    // However long the table, keeping it current takes at most a hundredth of the run.
    next_save = start + 100 * (Clock::now() - start);
  };

  int64_t failed = 0;
  for (size_t i = 0; i < targets.size(); ++i) {
    if (Clock::now() >= next_save) save();
    attempt(runner, targets[i], options, rows[i]);
    if (rows[i].outcome) continue;
    ++failed;
    // A message about the input names its target; one from the network or the disk does not.
    if (!names_target(rows[i].failure, targets[i].job.name)) {
      rows[i].failure.insert(0, targets[i].job.name + ": ");
    }
    if (targets.size() > 1) log::error(rows[i].failure);
  }
  save();
  if (failed > 0 && targets.size() == 1) throw Error(rows.front().failure);
  if (failed > 0) throw Error(failed, " of ", targets.size(), " targets failed; see ", status_path);
}

}  // namespace stemloop::pipeline
