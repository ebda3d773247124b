// Clusters and nearest neighbours. Sequences here are of A, C, G and U: see known_letters().
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stemloop::data {

// The cluster of each item, numbered from 0 in order of appearance. Two items share one if a chain
// of links joins their sequences; a link is at least `identity` of the shorter sequence identical.
std::vector<int> cluster_sequences(const std::vector<std::vector<std::string>>& items,
                                   double identity, int threads);

struct Neighbour {
  int index = -1;  // In the references; -1 if nothing matches.
  int identical = 0;
};

// For each query, the reference with the most identical positions.
std::vector<Neighbour> nearest_sequences(const std::vector<std::string>& queries,
                                         const std::vector<std::string>& references, int threads);

}  // namespace stemloop::data
