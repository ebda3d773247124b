#pragma once

#include <map>
#include <string>
#include <vector>

#include "pipeline/fold_recipe.hpp"

namespace stemloop::pipeline {

using EmbeddingsBySequence = std::map<std::string, seq::Embedding>;

// Draws each step's targets, of similar lengths, and crops them to a common number of tokens.
class FoldBatches {
 public:
  FoldBatches(std::vector<data::Example> examples, EmbeddingsBySequence embeddings,
              const weights::FoldArchitecture& architecture, const BatchOptions& options);

  [[nodiscard]] fold::Batch draw(const Random& random) const;  // On the CPU.

 private:
  [[nodiscard]] std::vector<const data::Example*> choose(Random random) const;
  [[nodiscard]] data::Example crop(const data::Example& example, int size, Random random) const;
  [[nodiscard]] fold::Features featurize(const mol::Complex& complex, const Random& random) const;

  std::vector<data::Example> examples_;  // Shortest first.
  EmbeddingsBySequence embeddings_;
  weights::FoldArchitecture architecture_;
  BatchOptions options_;
};

}  // namespace stemloop::pipeline
