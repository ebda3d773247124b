#pragma once

#include <string>

#include "data/training_set.hpp"

namespace stemloop::data {

// Which entries to keep. The defaults keep all; a limit of 0, or an empty date, is no limit.
struct Filter {
  int shortest = 0, longest = 0;                  // Nucleotides, in all of an entry's RNA chains.
  double worst_resolution = 0;                    // Angstroms. An entry that states none passes.
  double most_of_one_base = 1, most_unknown = 1;  // Shares of the sequence.
  // YYYY-MM-DD, both inclusive. An entry that states no date fails either.
  std::string released_from, released_until;
  bool needs_resolution = false;
  int most_chains = 0;  // In the entry's file.

  void validate() const;  // Throws UsageError.
  // Why the entry is left out; empty if it is kept.
  [[nodiscard]] std::string objection(const Entry& entry) const;
};

}  // namespace stemloop::data
