#pragma once

#include <memory>

#include "data/training_set.hpp"
#include "fold/features.hpp"
#include "pipeline/fold_embeddings.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::pipeline {

// A set's entries as one model takes them. Safe to read from several threads.
struct FoldInputs {
  data::TrainingSet set;
  weights::FoldArchitecture architecture;
  bool uses_alignments = false;
  std::shared_ptr<const EmbeddingFiles> embeddings{};

  [[nodiscard]] data::Example example(size_t index) const;
  // Of an example or a crop of one, on the CPU.
  [[nodiscard]] fold::Features featurize(const mol::Complex& complex,
                                         const fold::Draws& draws) const;
};

}  // namespace stemloop::pipeline
