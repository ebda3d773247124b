#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "fold/predictor.hpp"
#include "mol/dictionary.hpp"
#include "pipeline/alignment_supply.hpp"
#include "pipeline/embedding_supply.hpp"
#include "pipeline/memory_plan.hpp"
#include "pipeline/ranking.hpp"
#include "pipeline/status_table.hpp"

namespace stemloop::pipeline {

// The models, loaded once, and the way from one target to its ranked files.
class TargetRunner {
 public:
  explicit TargetRunner(PredictOptions options);

  [[nodiscard]] const weights::FoldModel& model() const { return predictor_.model(); }

  // A target with all that the network needs of it.
  struct Ready {
    const Target* target;
    mol::Complex complex;
    mol::TokenAlignment alignment;
    std::vector<std::optional<seq::Embedding>> embeddings;
    std::vector<uint64_t> seeds;
    MemoryPlan memory;
    Outcome outcome;
  };
  using Predictions = std::vector<mol::Prediction>;  // By seed.

  // These three throw if a target fails.
  [[nodiscard]] Ready prepare(const Target& target);
  [[nodiscard]] std::vector<Predictions> predict(std::span<const Ready> batch) const;
  [[nodiscard]] Outcome publish(const Ready& ready, const Predictions& predictions) const;

  [[nodiscard]] bool can_join(std::span<const Ready> batch, const Ready& next) const;

 private:
  [[nodiscard]] mol::Complex build_complex(const seq::Job& job) const;
  [[nodiscard]] std::vector<uint64_t> seeds_for(const seq::Job& job) const;
  void write(const Ready& ready, const Predictions& predictions,
             const std::vector<Ranked>& ranking) const;

  PredictOptions options_;
  mol::Dictionary dictionary_;
  io::Safetensors file_;
  ops::Runtime runtime_;
  fold::Predictor predictor_;
  weights::Sampling sampling_;
  AlignmentSupply alignments_;
  EmbeddingSupply embeddings_;
  MemoryPlanner memory_;
};

}  // namespace stemloop::pipeline
