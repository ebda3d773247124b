#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/safetensors.hpp"
#include "train/processes.hpp"

namespace stemloop::pipeline {

using EmbeddingFiles = std::map<std::string, std::string>;  // Paths by sequence.

// A file for each whole chain, as in prediction; crops pick their rows. Those that `features` lacks
// are computed, shared among the processes, and kept in `cache` for later runs.
EmbeddingFiles gather_embeddings(const std::set<std::string>& sequences,
                                 const io::Safetensors& language_model,
                                 const std::vector<std::string>& features, const std::string& cache,
                                 const train::Processes& processes);

}  // namespace stemloop::pipeline
