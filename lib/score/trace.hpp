// A structure reduced to what scoring needs: one C1' atom per nucleotide.
#pragma once

#include <string>
#include <vector>

#include "mol/structure_file.hpp"

namespace stemloop::score {

constexpr int kMostResidues = 20000;  // Per structure; the search is quadratic.
constexpr int kMostChains = 64;

struct TraceResidue {
  mol::Point position{};
  int number = 0;
  char insertion = ' ';
  char base = 'N';  // The parent's letter, with U for T.
  bool modified = false;
  bool after_break = false;  // Residues may be missing before this one.
};

struct TraceChain {
  std::string id, label_id;  // A blank author id is "_".
  std::vector<TraceResidue> residues;
};

struct Trace {
  std::vector<TraceChain> chains;          // At least one.
  bool chosen = false;                     // The user named these chains, in this order.
  std::vector<std::string> unused_chains;  // Ids of the file's other polymers.
  std::vector<std::string> notes;          // What else was left out.
};

struct ChainChoice {
  std::string ids;        // Separated by commas; empty for the default.
  bool by_label = false;  // mmCIF's label_asym_id instead of the author's.
};

// By default the chains with any ribonucleotide, or the DNA chains if there are none.
Trace read_trace(const mol::StructureFile& file, const ChainChoice& choice);

// What US-align reads: the ATOM records named exactly C1' in the first (chosen) chain, each in the
// alternate location that comes first.
Trace read_usalign_trace(const mol::StructureFile& file, const ChainChoice& choice);

}  // namespace stemloop::score
