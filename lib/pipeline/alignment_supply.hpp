#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "pipeline/feature_index.hpp"
#include "pipeline/predict_options.hpp"
#include "pipeline/target.hpp"
#include "seq/alignment.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::pipeline {

// Applies --msa. An alignment that was given is used, or left out with a warning, or fails its
// target.
class AlignmentSupply {
 public:
  AlignmentSupply(const PredictOptions& options, weights::FoldModel model);

  // By entity: the alignments that the network is to see.
  [[nodiscard]] std::vector<std::optional<seq::Alignment>> for_target(const Target& target);

 private:
  [[nodiscard]] std::optional<seq::Alignment> find(const Target& target,
                                                   const seq::Entity& entity) const;
  [[nodiscard]] std::optional<seq::Alignment> from_features(const Target& target,
                                                            const seq::Entity& entity) const;
  [[nodiscard]] bool is_usable(const Target& target, const seq::Entity& entity);

  std::string mode_;
  weights::FoldModel model_;
  FeatureIndex index_;
  std::set<seq::Molecule> supplied_;  // By --features; every such chain must then have one.
  std::set<seq::Molecule> warned_;
};

}  // namespace stemloop::pipeline
