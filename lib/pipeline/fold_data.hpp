// The entries of one run, chosen and made ready for its model.
#pragma once

#include <optional>
#include <string>

#include "pipeline/fold_training.hpp"
#include "pipeline/fold_validation.hpp"

namespace stemloop::pipeline {

struct FoldData {
  FoldInputs inputs;
  EntryIndices training;
  Validation validation;  // It may have no targets.
  std::string split_table;

  // Records in the recipe's model what it is about to learn from: alignments, and dates. `earlier`
  // is the model that it continues.
  void describe(FoldRecipe& recipe, const std::optional<weights::FoldModel>& earlier) const;
};

// Opens and splits the sets, and sees to the embeddings if there is a language
// model.
FoldData prepare_data(const FoldTrainingRequest& request, const FoldRecipe& recipe,
                      const std::optional<io::Safetensors>& language_model,
                      const train::Processes& processes);

}  // namespace stemloop::pipeline
