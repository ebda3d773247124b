#include "pipeline/predict.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <functional>
#include <utility>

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

// Takes targets in order, holds short ones until they fill a batch, and records what became of
// each.
class Queue {
 public:
  Queue(const std::vector<Target>& targets, const PredictOptions& options)
      : targets_(targets), options_(options), runner_(options) {
    rows_.reserve(targets.size());
    for (const Target& target : targets) {
      rows_.push_back({target.name, target.job.name, runner_.model().name});
    }
  }

  void add(const Target& target) {
    std::optional<TargetRunner::Ready> ready;
    attempt(target, [&] { ready = runner_.prepare(target); });
    if (!ready) return;
    if (!runner_.can_join(waiting_, *ready)) flush();
    const bool stays_alone = !runner_.can_join({}, *ready);
    waiting_.push_back(std::move(*ready));
    if (stays_alone) flush();
  }

  void flush() {
    const std::vector<TargetRunner::Ready> batch = std::exchange(waiting_, {});
    std::vector<TargetRunner::Predictions> together;
    try {
      if (batch.size() > 1) together = runner_.predict(batch);
    } catch (const std::exception&) {
      log::note("a batch failed, so its ", batch.size(), " targets run one at a time");
    }
    for (size_t i = 0; i < batch.size(); ++i) {
      attempt(*batch[i].target, [&] {
        if (together.empty()) {
          publish(batch[i], runner_.predict({&batch[i], 1})[0]);
        } else {
          publish(batch[i], together[i]);
        }
      });
    }
  }

  [[nodiscard]] const std::vector<Status>& rows() const { return rows_; }

 private:
  Status& row_of(const Target& target) { return rows_[&target - targets_.data()]; }

  void publish(const TargetRunner::Ready& ready, const TargetRunner::Predictions& predictions) {
    const Outcome& outcome =
        row_of(*ready.target).outcome.emplace(runner_.publish(ready, predictions));
    const fs::path best =
        fs::path(options_.output) / ready.target->name / model_file(1, options_.format);
    log::note(
        best.string(), ": pLDDT ", io::fixed(outcome.plddt, 1), ", pTM ", io::fixed(outcome.ptm, 2),
        outcome.alignment_depth > 0 ? cat(", alignment depth ", outcome.alignment_depth) : "");
  }

  void attempt(const Target& target, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::exception& error) {
      std::string& failure = row_of(target).failure;
      failure = describe(error) + set_aside_earlier(options_.output, target.name);
      // A message about the input names its target; one from the network or the disk does not.
      if (!names_target(failure, target.job.name)) failure.insert(0, target.job.name + ": ");
      if (targets_.size() > 1) log::error(failure);
    }
  }

  const std::vector<Target>& targets_;
  const PredictOptions& options_;
  TargetRunner runner_;
  std::vector<Status> rows_;
  std::vector<TargetRunner::Ready> waiting_;
};

}  // namespace

void predict_all(const PredictOptions& options) {
  if (options.output == "-" || options.output.empty()) throw UsageError("-o must name a folder");
  for (const std::string& place : options.features) check_features(place);
  const std::vector<Target> targets = read_targets(options.inputs);
  Queue queue(targets, options);
  const std::vector<Status>& rows = queue.rows();

  const std::string status_path = fs::path(options.output) / kStatusFile;
  Clock::time_point next_save;
  const auto save = [&] {
    const Clock::time_point start = Clock::now();
    io::write_file(status_path, status_table(rows));
    // However long the table, keeping it current takes at most a hundredth of the run.
    next_save = start + 100 * (Clock::now() - start);
  };

  for (const Target& target : targets) {
    if (Clock::now() >= next_save) save();
    queue.add(target);
  }
  queue.flush();
  save();
  const auto failed = std::ranges::count_if(rows, [](const Status& row) { return !row.outcome; });
  if (failed > 0 && targets.size() == 1) throw Error(rows.front().failure);
  if (failed > 0) throw Error(failed, " of ", targets.size(), " targets failed; see ", status_path);
}

}  // namespace stemloop::pipeline
