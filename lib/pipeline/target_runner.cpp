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
#include "pipeline/memory.hpp"
#include "pipeline/result_folder.hpp"
#include "weights/registry.hpp"

namespace stemloop::pipeline {
namespace {

constexpr double kGigabyte = 1e9;
constexpr size_t kMaxResidues = 20'000;

weights::Sampling choose_sampling(weights::Sampling sampling, const PredictOptions& options) {
  const weights::Sampling usual = options.follows_paper() ? weights::Sampling() : sampling;
  sampling.cycles = options.cycles.value_or(usual.cycles);
  sampling.steps = options.steps.value_or(usual.steps);
  sampling.samples = options.samples.value_or(usual.samples);
  return sampling;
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
      available_bytes_(options_.max_memory ? static_cast<int64_t>(*options_.max_memory * kGigabyte)
                                           : available_memory()) {
  log::note("model ", model().name,
            model().language_model.empty() ? "" : " with " + model().language_model, " on ",
            runtime_.describe(), "; ", sampling_.cycles, " cycles, ", sampling_.steps, " steps, ",
            sampling_.samples, " samples");
}

Outcome TargetRunner::run(const Target& target) {
  if (!target.fault.empty()) throw Error(target.fault);
  const mol::Complex complex = build_complex(target.job);
  const std::vector<uint64_t> seeds = seeds_for(target.job);
  const auto alignments = alignments_.for_target(target);
  Outcome outcome;
  record_depths(complex, pointers_to(alignments), outcome);
  require_memory(target.job, complex, outcome.alignment_depth, std::ssize(seeds));
  const auto embeddings = embeddings_.for_target(target);
  for (const std::optional<seq::Embedding>& embedding : embeddings) {
    if (embedding) outcome.language_model = embedding->model;
  }

  const mol::TokenAlignment alignment =
      mol::align_tokens(complex, pointers_to(alignments), model().architecture.generation);
  std::vector<mol::Prediction> predictions;
  for (const uint64_t seed : seeds) {
    predictions.push_back(predictor_.predict(complex, alignment, pointers_to(embeddings), sampling_,
                                             Random(seed).fork(content_key(complex))));
    outcome.seeds += cat(outcome.seeds.empty() ? "" : " ", seed);
  }
  const std::vector<Ranked> ranking = rank_samples(complex, predictions, !options_.follows_paper());
  write(target, complex, seeds, predictions, ranking, outcome.language_model);
  warn_of_breaks(target, complex, ranking);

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

// A GPU reports running out, and that fails one target. Linux would kill the whole batch instead.
void TargetRunner::require_memory(const seq::Job& job, const mol::Complex& complex, int64_t depth,
                                  int64_t seeds) const {
  if (!runtime_.device.is_cpu()) return;
  const int64_t tokens = std::ssize(complex.tokens);
  // For each pair of tokens: two floats in each sample that waits to be ranked, and one JSON text.
  const int64_t results = tokens * tokens * ((8 * seeds * sampling_.samples) + 40);
  const int64_t needed = predictor_.working_bytes(complex, depth + 2, sampling_) + results;
  if (needed <= available_bytes_) return;
  const auto gigabytes = [](int64_t bytes) {
    return io::fixed(static_cast<double>(bytes) / kGigabyte, 2);
  };
  throw InputError(job.file, job.name, " (", tokens, " tokens) needs about ", gigabytes(needed),
                   " GB of memory, but ", gigabytes(available_bytes_),
                   " GB is available; give the ",
                   "job more, lower --samples, or raise --max-memory to try anyway");
}

void TargetRunner::write(const Target& target, const mol::Complex& complex,
                         const std::vector<uint64_t>& seeds,
                         const std::vector<mol::Prediction>& predictions,
                         const std::vector<Ranked>& ranking,
                         const std::string& language_model) const {
  const ResultFolder folder(options_.output, target.name);
  const auto structure_text = options_.format == "pdb" ? mol::model_pdb : mol::model_cif;
  int rank = 0;
  for (const Ranked& ranked : ranking) {
    const mol::Prediction& prediction = predictions[ranked.prediction];
    const mol::Sample& sample = prediction.samples[ranked.sample];
    const std::string settings =
        cat("seed ", seeds[ranked.prediction], ", sample ", ranked.sample + 1, ", ",
            sampling_.cycles, " cycles, ", sampling_.steps, " steps, ", runtime_.precision());
    const mol::Provenance provenance{target.job.name, options_.version, model().name,
                                     language_model,  settings,         ++rank};
    folder.stage(model_file(rank, options_.format), structure_text(complex, sample, provenance));
    folder.stage(summary_file(rank), mol::summary_json(complex, sample, sampling_.cycles));
    folder.stage(confidences_file(rank), mol::full_json(complex, sample, prediction.contact_probs));
  }
  folder.publish();
}

}  // namespace stemloop::pipeline
