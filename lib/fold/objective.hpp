#pragma once

#include <string>
#include <utility>
#include <vector>

#include "fold/labels.hpp"
#include "fold/network.hpp"

namespace stemloop::fold {

// The defaults are Protenix's. A term whose weight is 0 is not computed.
struct LossWeights {
  double diffusion = 4, bond = 0, smooth_lddt = 1;  // The latter two within the first.
  double distogram = 0.03;
  double confidence = 1e-4, pae = 0;  // The latter within the former.
  // Angstroms. The confidence head learns only from structures within this range.
  double best_resolution = 0.1, worst_resolution = 4;
};

struct StepOptions {
  int cycles = 1;
  int diffusion_samples = 48;
  int diffusion_chunk = 0;  // If above 0, only this many samples' activations exist at a time.
  weights::Sampling rollout{.steps = 20, .samples = 1};  // No steps: no confidence losses.
  bool match_symmetric_atoms = true;                     // To the rollout.
  bool recompute = true;  // The trunk blocks' activations, in the backward pass.
  LossWeights weights;
};

struct Batch {
  std::vector<data::Example> examples;
  Features features;
  Labels labels;
};

struct Objective {
  Tensor total;                                       // With a graph.
  std::vector<std::pair<std::string, Tensor>> terms;  // Unweighted means over the batch.
  Tensor x_denoised;                                  // Undefined if it came in chunks.
};

// One training step's forward pass (AF3 section 3.7.1). The batch is on the network's device.
Objective evaluate_objective(const Network& network, const Batch& batch, const StepOptions& options,
                             const Draws& draws, const Dropout& dropout);

// The confidence losses alone, on structures predicted as users get them: without dropout, and
// with the rollout's cycles, steps and samples.
Objective evaluate_confidence(const Network& network, const Batch& batch,
                              const StepOptions& options, const Draws& draws,
                              const Dropout& dropout);

}  // namespace stemloop::fold
