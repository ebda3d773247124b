#pragma once

#include <string>

#include "core/random.hpp"
#include "support/seeded_weights.hpp"
#include "weights/language_model.hpp"

namespace stemloop::test {

// A seeded model, 16 channels wide, whose window is 40 nucleotides.
inline std::string write_tiny_language_model(const std::string& path) {
  const weights::LanguageArchitecture sizes{
      .blocks = 2, .width = 16, .heads = 2, .ffn_width = 24, .max_length = 40};
  const SeededWeights seeded(manifest_for(weights::language_layout(sizes)));
  weights::write_language_model(path, {"tiny-seeded", sizes, "non-commercial use only", ""},
                                seeded.tensors());
  return path;
}

inline std::string random_rna(int64_t length, Random& random) {
  std::string sequence(length, 'N');
  for (char& letter : sequence) letter = "ACGU"[random.below(4)];
  return sequence;
}

}  // namespace stemloop::test
