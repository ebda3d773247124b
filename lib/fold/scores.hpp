// From one target's logits to the scores that Protenix reports (AF3 section 5.9).
#pragma once

#include "fold/confidence.hpp"
#include "mol/prediction.hpp"

namespace stemloop::fold {

constexpr double kLargestError = 32;  // Angstroms: the range of the PAE and PDE bins.

// The chance that two tokens are within 8 A: [tokens, tokens].
Tensor contact_probabilities(const Tensor& distogram_logits);

// x is [1, 1, padded atoms, 3].
mol::Sample score_sample(const mol::Complex& complex, const Tensor& x,
                         const ConfidenceLogits& logits, const Tensor& contacts);

std::vector<float> to_vector(const Tensor& values);

}  // namespace stemloop::fold
