#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "fold/predictor.hpp"
#include "mol/dictionary.hpp"
#include "pipeline/alignment_supply.hpp"
#include "pipeline/embedding_supply.hpp"
#include "pipeline/ranking.hpp"
#include "pipeline/status_table.hpp"

namespace stemloop::pipeline {

// The models, loaded once, and the way from one target to its ranked files.
class TargetRunner {
 public:
  explicit TargetRunner(PredictOptions options);

  [[nodiscard]] const weights::FoldModel& model() const { return predictor_.model(); }

  // Writes OUT/NAME, or throws.
  Outcome run(const Target& target);

 private:
  [[nodiscard]] mol::Complex build_complex(const seq::Job& job) const;
  [[nodiscard]] std::vector<uint64_t> seeds_for(const seq::Job& job) const;
  void require_memory(const seq::Job& job, const mol::Complex& complex, int64_t depth,
                      int64_t seeds) const;
  void write(const Target& target, const mol::Complex& complex, const std::vector<uint64_t>& seeds,
             const std::vector<mol::Prediction>& predictions, const std::vector<Ranked>& ranking,
             const std::string& language_model) const;

  PredictOptions options_;
  mol::Dictionary dictionary_;
  io::Safetensors file_;
  ops::Runtime runtime_;
  fold::Predictor predictor_;
  weights::Sampling sampling_;
  AlignmentSupply alignments_;
  EmbeddingSupply embeddings_;
  // Measured once: memory that one target frees may stay with the process for the next.
  int64_t available_bytes_;
};

}  // namespace stemloop::pipeline
