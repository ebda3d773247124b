// Overlap alignment of two RNAs: match 2, mismatch -3, a gap 5 plus 2 a letter, end gaps free.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace stemloop::data {

// Without its Ns, which say nothing about kinship and may only mark a break.
std::string known_letters(std::string sequence);

// In the best alignment or, if several score the same, in the one that has most. From 16,384
// letters on, the shorter sequence is aligned in pieces.
int identical_positions(std::string_view first, std::string_view second);

// The longest common subsequence: no less than identical_positions(), and many times quicker.
int common_letters(std::string_view first, std::string_view second);

// For each letter of `first`, the index of the letter of `second` opposite it, or -1. Here a
// mismatch costs far more, and N fits anything.
std::vector<int> matching_positions(std::string_view first, std::string_view second);

}  // namespace stemloop::data
