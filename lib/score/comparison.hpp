// One model scored against one native, with an account of what was compared.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "score/tm_score.hpp"
#include "score/trace.hpp"

namespace stemloop::score {

enum class Rules { kDefault, kUsalign };

struct ComparedSide {
  std::string chains, label_chains;  // Separated by commas, in matching order.
  int length = 0;                    // Nucleotides with C1' in those chains.
};

struct Comparison {
  std::optional<TmFit> fit;  // Empty if fewer than kFewestPairs residues pair.
  double rmsd = 0;
  int paired = 0;
  int mismatches = 0;
  bool by_number = true;
  ComparedSide model, native;
  std::vector<std::string> notes;
};

Trace read_trace(const mol::StructureFile& file, const ChainChoice& choice, Rules rules);

// The traces must have been read under the same rules.
Comparison compare(const Trace& model, const Trace& native, Rules rules);

}  // namespace stemloop::score
