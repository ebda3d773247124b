// AIDO.RNA's vocabulary, and sequences packed end to end without padding.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::lm {

using Tokens = std::vector<int64_t>;

constexpr int64_t kMaskToken = 1, kStartToken = 2, kEndToken = 3, kAnyBaseToken = 10;
// The models were trained on T: the vocabulary's own U, 9, must not be used.
constexpr std::string_view kBases = "AGCU";
constexpr int64_t kFirstBaseToken = 5;

// The start token, one token per letter of upper-case RNA, and the end token.
Tokens tokenise(std::string_view sequence);

// Neighbouring sequences of one length, which attention takes in one call.
struct Run {
  int64_t count = 0, length = 0;
};

struct Batch {
  Tensor tokens, positions;  // [all tokens], on the device
  std::vector<Run> runs;
};

// Keeps the order, so sort by length first for the fewest runs.
Batch pack(const std::vector<Tokens>& sequences, at::Device device);

// A copy that does not wait for the work queued on the device.
Tensor to_device(const std::vector<int64_t>& values, at::Device device);

}  // namespace stemloop::lm
