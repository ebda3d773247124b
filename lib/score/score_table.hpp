// From file names to rna-tmscore's output.
#pragma once

#include <string>

#include "score/comparison.hpp"

namespace stemloop::score {

struct ScoreOptions {
  Rules rules = Rules::kDefault;
  ChainChoice model_chains, native_chains;
  std::string output = "-";
};

// Where to write the superposition; empty for nowhere.
struct SuperpositionFiles {
  std::string matrix;
  std::string moved_model;  // PDB if the name ends in .pdb or .ent, mmCIF otherwise.
};

// With too few paired residues, writes a row without a score and then throws.
void score_pair(const std::string& model, const std::string& native, const ScoreOptions& options,
                const SuperpositionFiles& files);

// Writes one row for each row of the table, in its order, and then throws if any has no score.
void score_table(const std::string& table, const ScoreOptions& options, int threads);

}  // namespace stemloop::score
