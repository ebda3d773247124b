#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lm/embedder.hpp"
#include "pipeline/feature_index.hpp"
#include "pipeline/predict_options.hpp"
#include "pipeline/target.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::pipeline {

// Embeddings from the language model that the structure model was trained with, and from no other.
class EmbeddingSupply {
 public:
  EmbeddingSupply(const PredictOptions& options, weights::FoldModel model, ops::Runtime runtime);

  // By entity: one for each RNA if the model is fused. Those not in --features are computed.
  [[nodiscard]] std::vector<std::optional<seq::Embedding>> for_target(const Target& target);

 private:
  seq::Embedding for_chain(const Target& target, const seq::Entity& entity);
  [[nodiscard]] io::Safetensors open_language_model(const std::string& path_or_name) const;
  [[nodiscard]] std::string embed_command(const Target& target) const;

  weights::FoldModel model_;
  ops::Runtime runtime_;
  std::string folder_;  // Where the user keeps features, for the suggested command.
  FeatureIndex index_;
  std::optional<io::Safetensors> language_file_;
  std::optional<lm::Embedder> embedder_;  // Loaded only if an embedding is missing.
};

}  // namespace stemloop::pipeline
