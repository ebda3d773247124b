// Predicts whole entries as users would, and scores them against their experimental structures.
#pragma once

#include <string>
#include <vector>

#include "pipeline/fold_inputs.hpp"
#include "pipeline/fold_split.hpp"
#include "report/statistics.hpp"

namespace stemloop::pipeline {

// Means over the samples. pLDDT is from 0 to 1 here.
struct TargetScores {
  double tm_score = 0, lddt = 0, plddt = 0;
  double plddt_error = 0;        // From the true lDDT, by residue.
  report::Correlation residues;  // Of the same two.
};

struct Validation {
  FoldInputs inputs;
  EntryIndices targets;

  // By target. The processes share the work, and each gets all of it.
  [[nodiscard]] std::vector<TargetScores> score(const nn::NamedTensors& parameters,
                                                const weights::Sampling& sampling,
                                                const Random& random,
                                                const train::Processes& processes) const;
};

// The columns of validation.tsv. The first is that of the structures, or of the confidence head.
train::Scores summarise(const std::vector<TargetScores>& scores, bool confidence_first);

}  // namespace stemloop::pipeline
