#include "lm/masking.hpp"

#include <algorithm>
#include <utility>

#include "core/hash.hpp"

namespace stemloop::lm {
namespace {

// A run takes one of every few neighbours, so that no two runs are the same.
constexpr int64_t kNeighbours = 4;

// BERT's rule: of the chosen bases 80% are masked, 10% replaced at random and 10% left.
void mask(Tokens& tokens, double rate, Random& random, std::vector<int64_t>& targets) {
  for (int64_t& token : tokens) {
    const bool is_base = token >= kFirstBaseToken && token != kAnyBaseToken;
    const bool chosen = is_base && random.uniform() < rate;
    targets.push_back(chosen ? token : kNoTarget);
    if (!chosen) continue;
    const int64_t tenth = random.below(10);
    if (tenth < 8) token = kMaskToken;
    if (tenth == 8) token = kFirstBaseToken + random.below(std::ssize(kBases));
  }
}

}  // namespace

MaskedSampler::MaskedSampler(std::vector<std::string> sequences)
    : sequences_(std::move(sequences)) {
  // The hash mixes the families that a file lists together.
  std::ranges::sort(sequences_, {}, [](const std::string& sequence) {
    return std::pair(sequence.size(), hash64(sequence));
  });
}

MaskedBatch MaskedSampler::draw(const MaskingOptions& options, Random random,
                                at::Device device) const {
  std::vector<Tokens> examples;
  std::vector<int64_t> targets;
  for (int64_t run = 0; run < options.lengths; ++run) {
    const int64_t shortest = random.below(std::ssize(sequences_));
    const int64_t candidates = std::ssize(sequences_) - shortest;
    const int64_t length = std::min(options.crop, std::ssize(sequences_[shortest]));
    const int64_t count = std::max<int64_t>(1, options.tokens / options.lengths / (length + 2));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t neighbour = ((kNeighbours * i) + random.below(kNeighbours)) % candidates;
      const std::string_view sequence = sequences_[shortest + neighbour];
      const int64_t start = random.below(std::ssize(sequence) - length + 1);
      examples.push_back(tokenise(sequence.substr(start, length)));
      mask(examples.back(), options.rate, random, targets);
    }
  }
  return {pack(examples, device), to_device(targets, device),
          std::ssize(targets) - std::ranges::count(targets, kNoTarget)};
}

Tensor masked_loss(const Tensor& logits, const MaskedBatch& batch) {
  return at::cross_entropy_loss(logits, batch.targets, {}, at::Reduction::None, kNoTarget).sum() /
         std::max<int64_t>(1, batch.target_count);
}

}  // namespace stemloop::lm
