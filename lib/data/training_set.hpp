// What rna-data makes and rna-fold-train reads: indexed structures and alignments, memory-mapped.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "data/example.hpp"
#include "seq/alignment.hpp"

namespace stemloop::data {

// One row of the index.
struct Entry {
  std::string name;                    // Unique within the set.
  std::vector<std::string> sequences;  // One for each RNA chain, as in mol::Chain::sequence.
  int tokens = 0;
  int cluster = 0;           // From 0. Entries with similar sequences share one.
  float resolution = 0;      // Angstroms; 0 if not stated.
  std::string release_date;  // YYYY-MM-DD; empty if not stated.
  int file_chains = 0;       // Polymer chains of any kind in the file that it came from.

  [[nodiscard]] int nucleotides() const;  // In all of `sequences`.
};

// Safe to read from several threads.
class TrainingSet {
 public:
  // `path` is a set that rna-data wrote, or a folder of structures, which is read as rna-data
  // would by default. Only the latter uses `component_files` and `threads`.
  TrainingSet(const std::string& path, const std::vector<std::string>& component_files,
              int threads);

  [[nodiscard]] const std::vector<Entry>& entries() const;
  // `generation` is the model's.
  [[nodiscard]] Example example(size_t index, int generation) const;
  [[nodiscard]] bool has_alignment(const std::string& sequence) const;
  [[nodiscard]] std::optional<seq::Alignment> alignment(const std::string& sequence) const;
  [[nodiscard]] const std::string& hash() const;  // Of all that training reads.

 private:
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace stemloop::data
