// From an input file to features, compared with upstream's.
#pragma once

#include <string>

#include "fold/features.hpp"
#include "nn/parameters.hpp"
#include "report.hpp"

namespace stemloop::parity {

struct Target {
  mol::Complex complex;
  fold::Features features;
};

// `input` is a job file, a FASTA file whose records form one complex, or an A3M file.
Target read_target(const std::string& input, const std::vector<std::string>& component_files,
                   int generation, const nn::NamedTensors& fixture);

// Upstream's second generation gives an ion the alignment column of another residue. Where the
// fixture shows that bug, this gives the network the stored columns, and says so.
void adopt_stored_ion_columns(Target& target, const nn::NamedTensors& fixture, Report& report);

// Our features under upstream's names.
nn::NamedTensors named_features(const Target& target);

}  // namespace stemloop::parity
