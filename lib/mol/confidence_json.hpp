// Confidences as JSON, under AlphaFold 3's keys and Protenix's, each on its program's scale.
#pragma once

#include <string>
#include <vector>

#include "mol/complex.hpp"
#include "mol/prediction.hpp"

namespace stemloop::mol {

// Scores of the whole complex, of chains and of pairs of chains, and any backbone breaks.
std::string summary_json(const Complex& complex, const Sample& sample, int cycles);

// Scores of atoms and of pairs of tokens: about 20 bytes for each pair.
std::string full_json(const Complex& complex, const Sample& sample,
                      const std::vector<float>& contact_probs);

}  // namespace stemloop::mol
