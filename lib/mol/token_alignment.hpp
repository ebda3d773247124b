#pragma once

#include <cstdint>
#include <vector>

#include "mol/complex.hpp"
#include "seq/alignment.hpp"

namespace stemloop::mol {

// The alignments of all chains, side by side, with one column per token.
struct TokenAlignment {
  int64_t depth = 0;
  std::vector<uint8_t> types;        // [depth, tokens]
  std::vector<uint16_t> insertions;  // [depth, tokens]
  std::vector<float> profile;        // [tokens, 32]
  std::vector<float> deletion_mean;  // [tokens]
};

// `by_entity` may be short or hold nulls. Follows the conventions that the generation was trained
// on.
TokenAlignment align_tokens(const Complex& complex,
                            const std::vector<const seq::Alignment*>& by_entity, int generation);

}  // namespace stemloop::mol
