#pragma once

#include <vector>

#include "pipeline/fold_inputs.hpp"
#include "pipeline/fold_split.hpp"

namespace stemloop::pipeline {

// Draws the entries for one pass of the network. They have similar lengths, the first the shortest.
class EntrySampler {
 public:
  // With `weight_by_cluster`, every cluster is as likely as any other to give the first entry.
  EntrySampler(const std::vector<data::Entry>& entries, const EntryIndices& pool,
               bool weight_by_cluster, const BatchOptions& options);

  [[nodiscard]] EntryIndices draw(Random random) const;

 private:
  struct Candidate {
    size_t index;
    int tokens;
    double weight_until;  // The sum of the weights, this one included.
  };

  std::vector<Candidate> candidates_;  // Shortest first.
  BatchOptions options_;
};

// The entries, cropped to a common number of tokens. On the CPU.
fold::Batch load_batch(const FoldInputs& inputs, const EntryIndices& entries,
                       const BatchOptions& options, const Random& random);

}  // namespace stemloop::pipeline
