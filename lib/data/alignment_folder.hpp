// Gives the sequences of a set their alignments.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/input_files.hpp"
#include "data/spool.hpp"

namespace stemloop::data {

struct StoredAlignment {
  std::string file;
  int64_t depth = 0;
  Extent extent;  // In the spool, packed.
};

// By sequence. An alignment fits if its query is the sequence, or if one of the two only lacks
// residues of the other; its columns are then made the sequence's. The closest fit wins, then the
// deepest. Files that are not used go to `skipped`.
std::map<std::string, StoredAlignment> match_alignments(const std::vector<InputFile>& files,
                                                        const std::vector<std::string>& sequences,
                                                        int64_t max_depth, int threads,
                                                        Spool& spool, std::vector<Skip>& skipped);

}  // namespace stemloop::data
