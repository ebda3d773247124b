#include "pipeline/target_runner.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/log.hpp"
#include "core/text.hpp"
#include "io/input.hpp"
#include "io/locations.hpp"
#include "io/table.hpp"
#include "mol/confidence_json.hpp"
#include "mol/model_writer.hpp"
#include "pipeline/result_folder.hpp"
#include "weights/registry.hpp"

namespace stemloop::pipeline {
namespace {

constexpr int kGpuBatchTokens = 512;  // With five samples, enough rows to occupy a GPU.
constexpr int kFastCycles = 4, kFastSteps = 20;
constexpr size_t kMaxResidues = 20'000;

weights::Sampling choose_sampling(weights::Sampling sampling, const PredictOptions& options) {
  weights::Sampling usual = options.follows_paper() ? weights::Sampling() : sampling;
  if (options.preset == "fast") {
    usual.cycles = std::min(usual.cycles, kFastCycles);
    usual.steps = std::min(usual.steps, kFastSteps);
  }
  sampling.cycles = options.cycles.value_or(usual.cycles);
  sampling.steps = options.steps.value_or(usual.steps);
  sampling.samples = options.samples.value_or(usual.samples);
  return sampling;
}

int64_t mapped_bytes(const io::Safetensors& file, const ops::Runtime& runtime) {
  int64_t bytes = 0;
  if (!runtime.device.is_cpu() || runtime.dtype != at::kFloat) return bytes;
  for (const auto& [name, tensor] : file.tensors()) {
    if (tensor.dtype == io::Dtype::kF32) bytes += std::ssize(tensor.bytes);
  }
  return bytes;
}

// Before anything is built from it.
void require_size_limit(const seq::Job& job) {
  size_t residues = 0;
  for (const seq::Entity& entity : job.entities) {
    residues += (entity.sequence.size() + entity.components.size()) * entity.chain_ids.size();
  }
  if (residues > kMaxResidues) {
    throw InputError(job.file, job.name, " has ", residues, " residues, over the limit of ",
                     kMaxResidues, "; predict its domains separately");
  }
}

// The chemistry alone: names, chain ids and the place in a batch change no draw.
std::string content_key(const mol::Complex& complex) {
  std::string key;
  for (const mol::Residue& residue : complex.residues) {
    key += cat(residue.chain, ':', residue.component, ' ');
  }
  std::vector<mol::IndexPair> bonds = complex.declared_bonds;
  for (mol::IndexPair& bond : bonds) std::ranges::sort(bond);
  std::ranges::sort(bonds);
  for (const auto& [first, second] : bonds) key += cat(first, '-', second, ' ');
  return key;
}

template <typename T>
std::vector<const T*> pointers_to(const std::vector<std::optional<T>>& values) {
  std::vector<const T*> pointers;
  pointers.reserve(values.size());
  for (const std::optional<T>& value : values) pointers.push_back(value ? &*value : nullptr);
  return pointers;
}

void record_depths(const mol::Complex& complex,
                   const std::vector<const seq::Alignment*>& alignments, Outcome& outcome) {
  std::vector<std::string> depths;
  for (const mol::Chain& chain : complex.chains) {
    const seq::Alignment* alignment = alignments[chain.entity];
    if (alignment == nullptr) continue;
    depths.push_back(cat(chain.id, '=', alignment->depth()));
    outcome.alignment_depth = std::max(outcome.alignment_depth, alignment->depth());
  }
  outcome.chain_depths = join(depths, " ");
}

void warn_of_breaks(const Target& target, const mol::Complex& complex,
                    const std::vector<Ranked>& ranking) {
  const auto is_broken = [](const Ranked& ranked) { return !ranked.breaks.empty(); };
  const auto first = std::ranges::find_if(ranking, is_broken);
  if (first == ranking.end()) return;
  const mol::BackboneBreak worst =
      std::ranges::max(first->breaks, {}, &mol::BackboneBreak::deviation);
  const mol::Residue& residue = complex.residues[worst.residue];
  log::warn(target.name, ": the backbone is broken in ", std::ranges::count_if(ranking, is_broken),
            " of ", ranking.size(), " models; in model_", first - ranking.begin() + 1,
            ", O3'-P after residue ", residue.number, " of chain ",
            complex.chains[residue.chain].id, " is ", io::fixed(worst.distance, 1), " A, not 1.6");
}

}  // namespace

TargetRunner::TargetRunner(PredictOptions options)
    : options_(std::move(options)),
      dictionary_(options_.components),
      file_(weights::find_model(weights::Family::kFold, options_.model)),
      runtime_(ops::start_runtime(options_.compute)),
      predictor_(file_, runtime_),
      sampling_(choose_sampling(model().sampling, options_)),
      alignments_(options_, model()),
      embeddings_(options_, model(), runtime_),
      memory_(model().architecture, runtime_, options_.max_memory, mapped_bytes(file_, runtime_)) {
  log::note("model ", model().name,
            model().language_model.empty() ? "" : " with " + model().language_model, " on ",
            runtime_.describe(), "; ", sampling_.cycles, " cycles, ", sampling_.steps, " steps, ",
            sampling_.samples, " samples");
}

TargetRunner::Ready TargetRunner::prepare(const Target& target) {
  if (!target.fault.empty()) throw Error(target.fault);
  Ready ready{
      .target = &target, .complex = build_complex(target.job), .seeds = seeds_for(target.job)};
  const mol::Complex& complex = ready.complex;
  Outcome& outcome = ready.outcome;
  const auto alignments = alignments_.for_target(target);
  record_depths(complex, pointers_to(alignments), outcome);
  const int64_t rows = std::min<int64_t>(outcome.alignment_depth + 2, sampling_.msa_max_rows);
  ready.memory =
      memory_.plan(target.job, {std::ssize(complex.tokens), std::ssize(complex.atoms), rows},
                   sampling_.samples, std::ssize(ready.seeds));
  ready.embeddings = embeddings_.for_target(target);
  for (const std::optional<seq::Embedding>& embedding : ready.embeddings) {
    if (embedding) outcome.language_model = embedding->model;
  }
  for (const uint64_t seed : ready.seeds)
    outcome.seeds += cat(outcome.seeds.empty() ? "" : " ", seed);
  ready.alignment =
      mol::align_tokens(complex, pointers_to(alignments), model().architecture.generation);
  return ready;
}

bool TargetRunner::can_join(std::span<const Ready> batch, const Ready& next) const {
  int64_t runs = std::ssize(next.seeds);
  int64_t longest = std::ssize(next.complex.tokens);
  int64_t largest = next.memory.device_bytes;
  for (const Ready& ready : batch) {
    runs += std::ssize(ready.seeds);
    longest = std::max(longest, std::ssize(ready.complex.tokens));
    largest = std::max(largest, ready.memory.device_bytes);
  }
  // Joining makes a padded copy of each. So a target that barely fits stays alone.
  return runs * longest <=
             options_.batch_tokens.value_or(runtime_.device.is_cpu() ? 0 : kGpuBatchTokens) &&
         2 * runs * largest <= memory_.device_room();
}

std::vector<TargetRunner::Predictions> TargetRunner::predict(std::span<const Ready> batch) const {
  std::vector<fold::Predictor::Request> requests;
  int samples_at_once = sampling_.samples;
  for (const Ready& ready : batch) {
    samples_at_once = std::min(samples_at_once, ready.memory.samples_at_once);
    for (const uint64_t seed : ready.seeds) {
      requests.push_back({ready.complex, ready.alignment, pointers_to(ready.embeddings),
                          Random(seed).fork(content_key(ready.complex))});
    }
  }
  Predictions all;
  if (can_join(batch.first(batch.size() - 1), batch.back())) {
    all = predictor_.predict(requests, sampling_, samples_at_once);
  } else {
    for (const fold::Predictor::Request& request : requests) {
      all.push_back(std::move(predictor_.predict({request}, sampling_, samples_at_once)[0]));
    }
  }
  std::vector<Predictions> by_target;
  auto next = std::make_move_iterator(all.begin());
  for (const Ready& ready : batch) {
    by_target.emplace_back(next, next + std::ssize(ready.seeds));
    next += std::ssize(ready.seeds);
  }
  return by_target;
}

Outcome TargetRunner::publish(const Ready& ready, const Predictions& predictions) const {
  const mol::Complex& complex = ready.complex;
  const std::vector<Ranked> ranking = rank_samples(complex, predictions, !options_.follows_paper());
  write(ready, predictions, ranking);
  warn_of_breaks(*ready.target, complex, ranking);

  Outcome outcome = ready.outcome;
  const Ranked& best = ranking.front();
  const mol::Summary& summary = predictions[best.prediction].samples[best.sample].summary;
  outcome.tokens = std::ssize(complex.tokens);
  outcome.models = std::ssize(ranking);
  outcome.backbone_breaks = std::ssize(best.breaks);
  outcome.plddt = summary.plddt;
  outcome.ptm = summary.ptm;
  outcome.ranking_score = summary.ranking_score;
  return outcome;
}

mol::Complex TargetRunner::build_complex(const seq::Job& job) const {
  require_size_limit(job);
  mol::Dictionary dictionary = dictionary_;
  if (!job.components_path.empty()) {
    dictionary =
        dictionary.with_components(io::read_text(job.components_path), job.components_path);
  } else if (!job.components_text.empty()) {
    dictionary =
        dictionary.with_components(job.components_text, cat(job.file, ": ", job.name, ": userCCD"));
  }
  mol::Complex complex = mol::build_complex(job, dictionary, model().architecture.generation);
  if (options_.format == "pdb") mol::require_pdb_fits(complex);

  const bool lone_rna =
      complex.chains.size() == 1 && complex.chains.front().molecule == seq::Molecule::kRna;
  if (!lone_rna && file_.path().starts_with(io::share_folder().string())) {
    log::warn(job.file, ": ", job.name, ": the bundled model was trained on single RNA chains ",
              "only; do not rely on it for anything else");
  }
  return complex;
}

std::vector<uint64_t> TargetRunner::seeds_for(const seq::Job& job) const {
  if (!options_.seed && !options_.follows_paper() && !job.seeds.empty()) return job.seeds;
  const std::vector<uint64_t> seeds{options_.seed.value_or(kDefaultSeed)};
  if (!job.seeds.empty() && job.seeds != seeds) {
    log::note(job.name, ": using seed ", seeds.front(), " in place of the job's modelSeeds");
  }
  return seeds;
}

void TargetRunner::write(const Ready& ready, const Predictions& predictions,
                         const std::vector<Ranked>& ranking) const {
  const Target& target = *ready.target;
  const mol::Complex& complex = ready.complex;
  const ResultFolder folder(options_.output, target.name);
  const auto structure_text = options_.format == "pdb" ? mol::model_pdb : mol::model_cif;
  int rank = 0;
  for (const Ranked& ranked : ranking) {
    const mol::Prediction& prediction = predictions[ranked.prediction];
    const mol::Sample& sample = prediction.samples[ranked.sample];
    const std::string settings =
        cat("seed ", ready.seeds[ranked.prediction], ", sample ", ranked.sample + 1, ", ",
            sampling_.cycles, " cycles, ", sampling_.steps, " steps, ", runtime_.precision());
    const mol::Provenance provenance{target.job.name, options_.version,
                                     model().name,    ready.outcome.language_model,
                                     settings,        ++rank};
    folder.stage(model_file(rank, options_.format), structure_text(complex, sample, provenance));
    folder.stage(summary_file(rank), mol::summary_json(complex, sample, sampling_.cycles));
    folder.stage(confidences_file(rank), mol::full_json(complex, sample, prediction.contact_probs));
  }
  folder.publish();
}

}  // namespace stemloop::pipeline
