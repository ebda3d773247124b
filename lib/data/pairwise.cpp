#include "data/pairwise.hpp"

#include <parasail.h>

#include <bit>
#include <cstdint>
#include <memory>
#include <new>

namespace stemloop::data {
namespace {

constexpr int kMatch = 2, kMismatch = -3, kForbidden = -100;
constexpr int kGapStart = 7, kGapLetter = 2;  // parasail's start includes the first letter.

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

template <typename T>
Owned<T> owned(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return {object, release};
}

// Scores are multiplied by `scale`, and a match earns one more. The best score then has the number
// of matches as its remainder, which also settles ties, and is quicker than parasail's own count.
class Aligner {
 public:
  Aligner(parasail_function_t* function, int mismatch, int scale)
      : function_(function),
        scale_(scale),
        matrix_(owned(parasail_matrix_create("ACGUN", (kMatch * scale) + 1, mismatch * scale),
                      parasail_matrix_free)) {
    constexpr int kUnknown = 4;
    for (int letter = 0; letter <= kUnknown; ++letter) {
      parasail_matrix_set_value(matrix_.get(), letter, kUnknown, 0);
      parasail_matrix_set_value(matrix_.get(), kUnknown, letter, 0);
    }
    // parasail picks an instruction set on a function's first call, without a lock.
    static_cast<void>(align("A", "A"));
  }

  [[nodiscard]] Owned<parasail_result_t> align(std::string_view first,
                                               std::string_view second) const {
    return owned(function_(first.data(), static_cast<int>(first.size()), second.data(),
                           static_cast<int>(second.size()), kGapStart * scale_, kGapLetter * scale_,
                           matrix_.get()),
                 parasail_result_free);
  }
  [[nodiscard]] const parasail_matrix_t* matrix() const { return matrix_.get(); }

 private:
  parasail_function_t* function_;
  int scale_;
  Owned<parasail_matrix_t> matrix_;
};

}  // namespace

std::string known_letters(std::string sequence) {
  std::erase(sequence, 'N');
  return sequence;
}

int identical_positions(std::string_view first, std::string_view second) {
  constexpr int kScale = 1 << 14;  // Twice its square fits in a score.
  static const Aligner aligner(parasail_sg_scan_32, kMismatch, kScale);
  if (second.size() < first.size()) std::swap(first, second);
  if (first.empty()) return 0;
  if (first.size() >= kScale) {
    const size_t half = first.size() / 2;
    return identical_positions(first.substr(0, half), second) +
           identical_positions(first.substr(half), second);
  }
  return (aligner.align(first, second)->score % kScale + kScale) % kScale;
}

// Crochemore et al. (2001), a bit for each letter of `first`. A zero marks a step in the length.
int common_letters(std::string_view first, std::string_view second) {
  constexpr size_t kBits = 64;
  const size_t words = (first.size() + kBits - 1) / kBits;
  const auto row_of = [&](char letter) { return (static_cast<size_t>(letter) / 2 % 4) * words; };
  static_assert(('A' / 2 % 4) == 0 && ('C' / 2 % 4) == 1 && ('U' / 2 % 4) == 2 &&
                ('G' / 2 % 4) == 3);
  std::vector<uint64_t> places(4 * words);
  for (size_t index = 0; index < first.size(); ++index) {
    places[row_of(first[index]) + (index / kBits)] |= uint64_t{1} << (index % kBits);
  }
  std::vector<uint64_t> steps(words, UINT64_MAX);
  for (const char letter : second) {
    const uint64_t* matches = places.data() + row_of(letter);
    uint64_t carry = 0;
    for (size_t word = 0; word < words; ++word) {
      const uint64_t old = steps[word];
      const uint64_t sum = old + (old & matches[word]);
      steps[word] = (sum + carry) | (old & ~matches[word]);
      carry = static_cast<uint64_t>(sum < old) | static_cast<uint64_t>(sum + carry < sum);
    }
  }
  int length = 0;
  for (const uint64_t word : steps) length += std::popcount(~word);
  return length;
}

std::vector<int> matching_positions(std::string_view first, std::string_view second) {
  static const Aligner aligner(parasail_sg_trace_scan_32, kForbidden, 2);
  const auto result = aligner.align(first, second);
  const auto rows =
      owned(parasail_result_get_traceback(
                result.get(), first.data(), static_cast<int>(first.size()), second.data(),
                static_cast<int>(second.size()), aligner.matrix(), '|', ':', '.'),
            parasail_traceback_free);
  std::vector<int> opposite;
  int next = 0;
  for (size_t column = 0; rows->query[column] != '\0'; ++column) {
    const int index = rows->ref[column] == '-' ? -1 : next++;
    if (rows->query[column] != '-') opposite.push_back(index);
  }
  return opposite;
}

}  // namespace stemloop::data
