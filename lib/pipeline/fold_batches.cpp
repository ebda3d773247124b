#include "pipeline/fold_batches.hpp"

#include <algorithm>
#include <utility>

namespace stemloop::pipeline {
namespace {

// A batch is cropped to its shortest member, so the others may be only this much longer.
constexpr double kLengthSpread = 1.12;

int token_count(const data::Example& example) {
  return static_cast<int>(example.complex.tokens.size());
}

}  // namespace

FoldBatches::FoldBatches(std::vector<data::Example> examples, EmbeddingsBySequence embeddings,
                         const weights::FoldArchitecture& architecture, const BatchOptions& options)
    : examples_(std::move(examples)),
      embeddings_(std::move(embeddings)),
      architecture_(architecture),
      options_(options) {
  std::ranges::stable_sort(examples_, {}, token_count);
}

std::vector<const data::Example*> FoldBatches::choose(Random random) const {
  const data::Example& first = examples_[random.below(std::ssize(examples_))];
  const int size = std::min(token_count(first), options_.crop_tokens);
  const int wanted = options_.tokens > 0 ? std::clamp(options_.tokens / size, 1, options_.targets)
                                         : options_.targets;
  const auto begin = std::ranges::lower_bound(examples_, size, {}, token_count);
  const auto end = size == options_.crop_tokens
                       ? examples_.end()
                       : std::ranges::upper_bound(examples_, static_cast<int>(size * kLengthSpread),
                                                  {}, token_count);
  std::vector<const data::Example*> chosen{&first};
  for (const int64_t offset : random.permutation(end - begin)) {
    if (std::ssize(chosen) == wanted) break;
    if (&begin[offset] != &first) chosen.push_back(&begin[offset]);
  }
  return chosen;
}

data::Example FoldBatches::crop(const data::Example& example, int size, Random random) const {
  if (token_count(example) == size) return example;
  const bool spatial = random.uniform() < options_.spatial_crop_chance;
  return data::select_tokens(example, spatial ? data::spatial_crop(example, size, random)
                                              : data::contiguous_crop(example, size, random));
}

fold::Features FoldBatches::featurize(const mol::Complex& complex, const Random& random) const {
  std::vector<const seq::Embedding*> by_entity;
  for (const mol::Chain& chain : complex.chains) {
    if (architecture_.lm_width == 0 || chain.molecule != seq::Molecule::kRna) continue;
    by_entity.resize(std::max<size_t>(by_entity.size(), chain.entity + 1));
    by_entity[chain.entity] = &embeddings_.at(chain.sequence);
  }
  return fold::featurize(complex, mol::align_tokens(complex, {}, architecture_.generation),
                         by_entity, architecture_.lm_width, fold::SeededDraws(random, {}));
}

fold::Batch FoldBatches::draw(const Random& random) const {
  const std::vector<const data::Example*> chosen = choose(random.fork("targets"));
  const int size = std::min(token_count(*chosen.front()), options_.crop_tokens);
  fold::Batch batch;
  std::vector<fold::Features> features;
  for (const data::Example* example : chosen) {
    const Random own = random.fork(batch.examples.size());
    batch.examples.push_back(crop(*example, size, own.fork("crop")));
    features.push_back(featurize(batch.examples.back().complex, own));
  }
  batch.features = fold::make_batch(std::move(features));
  batch.labels = fold::make_labels(batch.examples);
  return batch;
}

}  // namespace stemloop::pipeline
