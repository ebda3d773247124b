// Which entries of a set train, and which are predicted to judge the training.
#pragma once

#include <string>
#include <vector>

#include "pipeline/fold_recipe.hpp"

namespace stemloop::pipeline {

using EntryIndices = std::vector<size_t>;

struct Split {
  EntryIndices training;
  EntryIndices held_out;
  std::vector<std::string> objections;  // By entry; empty unless the filter leaves it out.
};

// The clusters held out depend on the set and the share alone, and a smaller share holds out some
// of a larger one's. So variants are compared on the same chains, and later runs have not seen
// them.
Split split_entries(const std::vector<data::Entry>& entries, const data::Filter& filter,
                    double share);

// Those of `candidates` to predict, from as many clusters as possible.
EntryIndices choose_validation_targets(const std::vector<data::Entry>& entries,
                                       const EntryIndices& candidates,
                                       const ValidationOptions& options);

// split.tsv
std::string describe_split(const std::vector<data::Entry>& entries, const Split& split);

}  // namespace stemloop::pipeline
