#pragma once

#include "pipeline/fold_batches.hpp"
#include "pipeline/fold_stages.hpp"

namespace stemloop::pipeline {

// A stage's forward passes, as train::Task::load gives them. The references must outlive them.
class FoldPasses {
 public:
  FoldPasses(const Stage& stage, const FoldRecipe& recipe, const FoldInputs& inputs,
             const EntryIndices& pool, const nn::NamedTensors& parameters,
             const ops::Runtime& runtime, const Random& random);

  [[nodiscard]] train::Part load(int64_t step, int64_t part) const;

 private:
  [[nodiscard]] fold::Objective evaluate(fold::Batch batch, int64_t step,
                                         const Random& random) const;

  bool tunes_confidence_;
  const FoldRecipe& recipe_;
  const FoldInputs& inputs_;
  EntrySampler sampler_;
  fold::StepOptions options_;
  const nn::NamedTensors& parameters_;
  ops::Runtime runtime_;
  Random random_;
};

}  // namespace stemloop::pipeline
