// The work of rna-fold-predict.
#pragma once

#include "pipeline/predict_options.hpp"

namespace stemloop::pipeline {

// Predicts every target and lists each in OUT/status.tsv. If some fail, it finishes the others and
// then throws.
void predict_all(const PredictOptions& options);

}  // namespace stemloop::pipeline
