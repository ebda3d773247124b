#include "data/pairwise.hpp"

#include <parasail.h>

#include <algorithm>
#include <memory>
#include <new>

namespace stemloop::data {
namespace {

constexpr int kMatch = 2, kMismatch = -3, kForbidden = -100;
constexpr int kGapStart = 7, kGapLetter = 2;  // parasail's start includes the first letter.
constexpr size_t kLongestIn16Bits = 12000;

using Matrix = std::unique_ptr<parasail_matrix_t, decltype(&parasail_matrix_free)>;

template <typename T>
auto owned(T* object, void (*release)(T*)) {
  if (object == nullptr) throw std::bad_alloc();
  return std::unique_ptr<T, void (*)(T*)>(object, release);
}

Matrix scores(int mismatch) {
  constexpr int kUnknown = 4;
  Matrix matrix = owned(parasail_matrix_create("ACGUN", kMatch, mismatch), parasail_matrix_free);
  for (int letter = 0; letter < kUnknown; ++letter) {
    parasail_matrix_set_value(matrix.get(), letter, kUnknown, 0);
    parasail_matrix_set_value(matrix.get(), kUnknown, letter, 0);
  }
  return matrix;
}

auto align(parasail_function_t* narrow, parasail_function_t* wide, std::string_view first,
           std::string_view second, const Matrix& matrix) {
  // parasail picks an instruction set on a function's first call, without a lock.
  [[maybe_unused]] static const bool picked = [&] {
    for (auto* function : {parasail_sg_stats_scan_16, parasail_sg_stats_scan_32,
                           parasail_sg_trace_scan_16, parasail_sg_trace_scan_32}) {
      parasail_result_free(function("A", 1, "A", 1, kGapStart, kGapLetter, matrix.get()));
    }
    return true;
  }();
  auto* function = std::max(first.size(), second.size()) > kLongestIn16Bits ? wide : narrow;
  return owned(function(first.data(), static_cast<int>(first.size()), second.data(),
                        static_cast<int>(second.size()), kGapStart, kGapLetter, matrix.get()),
               parasail_result_free);
}

}  // namespace

std::string known_letters(std::string sequence) {
  std::erase(sequence, 'N');
  return sequence;
}

int identical_positions(std::string_view first, std::string_view second) {
  static const Matrix matrix = scores(kMismatch);
  if (first.empty() || second.empty()) return 0;
  // Among equally good alignments, the choice must not depend on the order of the arguments.
  if (second < first) std::swap(first, second);
  return parasail_result_get_matches(
      align(parasail_sg_stats_scan_16, parasail_sg_stats_scan_32, first, second, matrix).get());
}

std::vector<int> matching_positions(std::string_view first, std::string_view second) {
  static const Matrix matrix = scores(kForbidden);
  const auto result =
      align(parasail_sg_trace_scan_16, parasail_sg_trace_scan_32, first, second, matrix);
  const auto rows =
      owned(parasail_result_get_traceback(
                result.get(), first.data(), static_cast<int>(first.size()), second.data(),
                static_cast<int>(second.size()), matrix.get(), '|', ':', '.'),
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
