// The choices that depend on more than one entry.
#pragma once

#include <string>
#include <vector>

#include "data/collection.hpp"

namespace stemloop::data {

enum class Clustering { kSequence, kRna3dbCluster, kRna3dbComponent };

struct ClusterOptions {
  Clustering by = Clustering::kSequence;
  double identity = 0.8;
};

void assign_clusters(Collection& collection, const ClusterOptions& options, int threads);

// Of the entries with the same sequences, keeps the one with the best resolution, then the fullest.
void drop_duplicates(Collection& collection);

struct References {
  std::vector<std::string> names, sequences;  // Each distinct sequence once, without its Ns.
};

// From sets, folders of structures and FASTA files.
References read_references(const std::vector<std::string>& paths, int threads);

// Sets each entry's identity and nearest reference, and drops those at or above `drop_identity`
// unless that is 0.
void compare_with(Collection& collection, const References& references, double drop_identity,
                  int threads);

// In the order of the entries.
std::vector<std::string> distinct_sequences(const Collection& collection);

}  // namespace stemloop::data
