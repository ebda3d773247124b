// A set while it is being made: its tables in memory, its coordinates and alignments in a spool.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "data/alignment_folder.hpp"
#include "data/filter.hpp"
#include "data/set_file.hpp"
#include "data/strands.hpp"

namespace stemloop::data {

struct CollectedEntry {
  Entry entry;
  std::string file, chains, method;
  int observed = 0, modified = 0;    // Residues of its RNA chains.
  std::set<std::string> components;  // The codes that it needs.
  Extent record;
  std::string rna3db_split, rna3db_component, rna3db_cluster;  // From the names of its folders.
  double identity = 0;                                         // To `nearest`, in another set.
  std::string nearest;
};

struct Collection {
  std::vector<CollectedEntry> entries;
  std::map<std::string, StoredAlignment> alignments;  // By sequence.
  std::vector<Skip> skipped;
};

struct CollectOptions {
  Grouping grouping = Grouping::kPaired;
  Filter filter;
  int threads = 0;
};

// Every entry that passes the filter, in a fixed order and not yet clustered. Warns of each file
// that cannot be read, and throws if no entry is left.
Collection collect_structures(const std::vector<std::string>& inputs, const CollectOptions& options,
                              const mol::Dictionary& dictionary, Spool& spool);

// "3 (no RNA), 1 (unreadable)"
std::string count_reasons(const std::vector<Skip>& skipped);

SetIndex index_of(const Collection& collection, const mol::Dictionary& dictionary);

}  // namespace stemloop::data
