// The structure network as one call on plain arrays.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/random.hpp"
#include "io/safetensors.hpp"
#include "mol/prediction.hpp"
#include "mol/token_alignment.hpp"
#include "ops/runtime.hpp"
#include "seq/embedding.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::fold {

struct Network;

class Predictor {
 public:
  Predictor(const io::Safetensors& file, const ops::Runtime& runtime);

  [[nodiscard]] const weights::FoldModel& model() const { return model_; }

  struct Request {
    const mol::Complex& complex;
    const mol::TokenAlignment& alignment;
    // By entity, with nulls for all but RNA; a model that is not fused ignores them.
    std::vector<const seq::Embedding*> embeddings;
    Random random;  // Keyed by the seed and the target's content.
  };

  // As fold::infer(). Non-finite output throws.
  [[nodiscard]] std::vector<mol::Prediction> predict(const std::vector<Request>& requests,
                                                     const weights::Sampling& sampling,
                                                     int samples_at_once = 0) const;

 private:
  weights::FoldModel model_;
  ops::Runtime runtime_;
  std::shared_ptr<const Network> network_;
};

}  // namespace stemloop::fold
