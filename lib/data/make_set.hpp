// The work of rna-data structures.
#pragma once

#include <string>
#include <vector>

#include "data/selection.hpp"
#include "seq/alignment_reader.hpp"

namespace stemloop::data {

// What a preset decides.
struct Selection {
  Grouping grouping = Grouping::kPaired;
  Filter filter;
  ClusterOptions clusters;
  bool unique = false;       // One entry for each sequence.
  double drop_identity = 0;  // To SetRequest::against; 0 keeps all.
  bool targets = false;      // Also write what evaluation needs.
};

// "paper" and "recent-pdb" are sections 5.1 and 5.2 of the paper; "" is the defaults.
Selection preset(const std::string& name);

struct SetRequest {
  std::vector<std::string> inputs, alignments, component_files, against;
  std::string output;
  Selection selection;
  int64_t max_depth = seq::AlignmentOptions().max_depth;
  int threads = 0;
};

void make_set(const SetRequest& request);

}  // namespace stemloop::data
