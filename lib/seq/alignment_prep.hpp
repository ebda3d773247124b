// The work of rna-msa-prep.
#pragma once

#include <string>
#include <vector>

#include "seq/alignment_reader.hpp"

namespace stemloop::seq {

// Converts each input to OUTPUT/NAME.msa and prints a table of widths and depths. For one input,
// `output` may instead be a .msa file or "-". If some inputs fail, it finishes the others and
// throws.
void prepare_alignments(const std::vector<std::string>& inputs, const std::string& output,
                        const AlignmentOptions& options, int threads);

}  // namespace stemloop::seq
