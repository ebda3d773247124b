#include "lm/tokens.hpp"

namespace stemloop::lm {

Tokens tokenise(std::string_view sequence) {
  Tokens tokens;
  tokens.reserve(sequence.size() + 2);
  tokens.push_back(kStartToken);
  for (const char letter : sequence) {
    const size_t base = kBases.find(letter);
    tokens.push_back(base == std::string_view::npos ? kAnyBaseToken
                                                    : kFirstBaseToken + static_cast<int64_t>(base));
  }
  tokens.push_back(kEndToken);
  return tokens;
}

Tensor to_device(const std::vector<int64_t>& values, at::Device device) {
  return at::tensor(values).to(device, /*non_blocking=*/true);
}

Batch pack(const std::vector<Tokens>& sequences, at::Device device) {
  std::vector<int64_t> tokens;
  std::vector<int64_t> positions;
  std::vector<Run> runs;
  for (const Tokens& sequence : sequences) {
    const int64_t length = std::ssize(sequence);
    tokens.insert(tokens.end(), sequence.begin(), sequence.end());
    for (int64_t i = 0; i < length; ++i) positions.push_back(i);
    if (runs.empty() || runs.back().length != length) runs.push_back({0, length});
    ++runs.back().count;
  }
  return {to_device(tokens, device), to_device(positions, device), runs};
}

}  // namespace stemloop::lm
