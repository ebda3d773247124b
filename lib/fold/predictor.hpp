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

  // An upper estimate of the memory that predict() needs beyond the weights.
  [[nodiscard]] int64_t working_bytes(const mol::Complex& complex, int64_t alignment_depth,
                                      const weights::Sampling& sampling) const;

  // `embeddings` is by entity, with nulls for all but RNA; a model that is not fused ignores it.
  // `random` should be keyed by the seed and the target's content. Non-finite output throws.
  [[nodiscard]] mol::Prediction predict(const mol::Complex& complex,
                                        const mol::TokenAlignment& alignment,
                                        const std::vector<const seq::Embedding*>& embeddings,
                                        const weights::Sampling& sampling,
                                        const Random& random) const;

 private:
  weights::FoldModel model_;
  ops::Runtime runtime_;
  std::shared_ptr<const Network> network_;
};

}  // namespace stemloop::fold
