#include "pipeline/fold_batches.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

namespace stemloop::pipeline {
namespace {

// A batch is cropped to its shortest member, so the others may be only this much longer.
constexpr double kLengthSpread = 1.12;

int token_count(const data::Example& example) {
  return static_cast<int>(example.complex.tokens.size());
}

data::Example crop(data::Example example, int size, double spatial_chance, Random random) {
  if (token_count(example) == size) return example;
  const bool spatial = random.uniform() < spatial_chance;
  return data::select_tokens(example, spatial ? data::spatial_crop(example, size, random)
                                              : data::contiguous_crop(example, size, random));
}

}  // namespace

EntrySampler::EntrySampler(const std::vector<data::Entry>& entries, const EntryIndices& pool,
                           bool weight_by_cluster, const BatchOptions& options)
    : options_(options) {
  std::map<int, int> sizes;
  for (const size_t index : pool) {
    candidates_.push_back({index, entries[index].tokens, 0});
    ++sizes[entries[index].cluster];
  }
  std::ranges::stable_sort(candidates_, {}, &Candidate::tokens);
  double total = 0;
  for (Candidate& candidate : candidates_) {
    total += weight_by_cluster ? 1.0 / sizes[entries[candidate.index].cluster] : 1;
    candidate.weight_until = total;
  }
}

EntryIndices EntrySampler::draw(Random random) const {
  const double point = random.uniform() * candidates_.back().weight_until;
  const Candidate& first =
      *std::ranges::lower_bound(candidates_, point, {}, &Candidate::weight_until);
  const int size = std::min(first.tokens, options_.crop_tokens);
  const int wanted = options_.tokens > 0 ? std::clamp(options_.tokens / size, 1, options_.targets)
                                         : options_.targets;
  EntryIndices chosen{first.index};
  if (wanted == 1) return chosen;
  const auto begin = std::ranges::lower_bound(candidates_, size, {}, &Candidate::tokens);
  const auto end =
      size == options_.crop_tokens
          ? candidates_.end()
          : std::ranges::upper_bound(candidates_, static_cast<int>(size * kLengthSpread), {},
                                     &Candidate::tokens);
  // Weighted sampling without replacement: the earliest of exponential clocks.
  std::vector<std::pair<double, size_t>> clocks;
  for (auto other = begin; other != end; ++other) {
    const double before = other == candidates_.begin() ? 0 : (other - 1)->weight_until;
    const double clock = -std::log1p(-random.uniform()) / (other->weight_until - before);
    if (other->index != first.index) clocks.emplace_back(clock, other->index);
  }
  std::ranges::sort(clocks);
  clocks.resize(std::min<size_t>(clocks.size(), wanted - 1));
  for (const auto& [clock, index] : clocks) chosen.push_back(index);
  return chosen;
}

fold::Batch load_batch(const FoldInputs& inputs, const EntryIndices& entries,
                       const BatchOptions& options, const Random& random) {
  fold::Batch batch;
  int size = options.crop_tokens;
  for (const size_t index : entries) {
    size = std::min(size, token_count(batch.examples.emplace_back(inputs.example(index))));
  }
  std::vector<fold::Features> features;
  for (data::Example& example : batch.examples) {
    const Random own = random.fork(features.size());
    example = crop(std::move(example), size, options.spatial_crop_chance, own.fork("crop"));
    features.push_back(inputs.featurize(example.complex, fold::SeededDraws(own, {})));
  }
  batch.features = fold::make_batch(std::move(features));
  batch.labels = fold::make_labels(batch.examples);
  return batch;
}

}  // namespace stemloop::pipeline
