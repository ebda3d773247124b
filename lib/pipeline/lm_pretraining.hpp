// Masked-token pretraining of a language model from scratch.
#pragma once

#include <string>

#include "train/run_options.hpp"

namespace stemloop::pipeline {

void pretrain_language_model(const std::string& fasta, const train::RunOptions& job);

}  // namespace stemloop::pipeline
