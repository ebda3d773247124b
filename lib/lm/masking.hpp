// Masked-token training examples.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/random.hpp"
#include "lm/tokens.hpp"

namespace stemloop::lm {

struct MaskingOptions {
  int64_t tokens = 32768;  // In a batch, at most.
  int64_t lengths = 4;     // Runs in a batch, each with its own length.
  int64_t crop = 512;      // Nucleotides in one example, at most.
  double rate = 0.15;      // The share of the bases to predict.
};

constexpr int64_t kNoTarget = -100;

struct MaskedBatch {
  Batch inputs;
  Tensor targets;  // [all tokens]: the true token where it is to be predicted, else kNoTarget.
  int64_t target_count = 0;
};

// Draws batches without padding: a run takes sequences of nearly one length and crops them to it.
class MaskedSampler {
 public:
  explicit MaskedSampler(std::vector<std::string> sequences);  // At least one.

  [[nodiscard]] MaskedBatch draw(const MaskingOptions& options, Random random,
                                 at::Device device) const;

 private:
  std::vector<std::string> sequences_;  // Shortest first.
};

// Mean cross-entropy of the targets in nats; 0 if there are none.
Tensor masked_loss(const Tensor& logits, const MaskedBatch& batch);

}  // namespace stemloop::lm
