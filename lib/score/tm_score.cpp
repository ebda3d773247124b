// The search superposes a fragment, takes the pairs that come close, superposes those, and repeats.
// Most starts soon reach a set of pairs that an earlier one has passed through. What follows from
// there is already known, so stopping saves most of the work and changes no result.
#include "score/tm_score.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <memory_resource>
#include <unordered_set>
#include <vector>

namespace stemloop::score {
namespace {

constexpr int kRounds = 20;
constexpr int kHalvings = 5;
constexpr int kShortestFragment = 4;

// Four pairs at a time, which SSE2 and NEON both offer.
constexpr int kLanes = 4;
using Floats = float __attribute__((vector_size(16)));
using Bits = uint32_t __attribute__((vector_size(16)));
constexpr int kBlocksPerWord = 32;

struct Block {
  std::array<Floats, 3> model{};
  // Unused lanes lie so far apart that they neither score nor are selected.
  std::array<Floats, 3> native{Floats{} + 1e15F, Floats{}, Floats{}};
};

// Pair (32 * word + bit) * 4 + lane is that bit of that lane of that word.
using Selection = std::vector<Bits>;

Point centroid(std::span<const Point> points) {
  std::array<double, 3> sum{};
  for (const Point& point : points) {
    for (size_t axis = 0; axis < 3; ++axis) sum[axis] += point[axis];
  }
  const auto count = static_cast<double>(points.size());
  return {static_cast<float>(sum[0] / count), static_cast<float>(sum[1] / count),
          static_cast<float>(sum[2] / count)};
}

Point minus(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

class Search {
 public:
  Search(std::span<const Point> model, std::span<const Point> native, double d0)
      : count_(static_cast<int>(model.size())),
        d0_squared_(static_cast<float>(d0 * d0)),
        cutoff_(static_cast<float>(std::clamp(d0, 4.5, 8.0))),
        model_centre_(centroid(model)),
        native_centre_(centroid(native)),
        blocks_((model.size() + kLanes - 1) / kLanes),
        distances_(blocks_.size()),
        selected_((blocks_.size() + kBlocksPerWord - 1) / kBlocksPerWord),
        summed_(selected_.size()),
        running_sums_(1) {
    pairs_.reserve(model.size());
    running_sums_.reserve(model.size() + 1);
    finished_.reserve(8 * model.size());
    for (size_t i = 0; i < model.size(); ++i) {
      const Point from = minus(model[i], model_centre_);
      const Point to = minus(native[i], native_centre_);
      for (size_t axis = 0; axis < 3; ++axis) {
        blocks_[i / kLanes].model[axis][i % kLanes] = from[axis];
        blocks_[i / kLanes].native[axis][i % kLanes] = to[axis];
      }
      pairs_.emplace_back(from, to);
      running_sums_.push_back(running_sums_.back());
      running_sums_.back().add(pairs_.back());
    }
  }

  void start_from(int first, int length) {
    Moments fragment = running_sums_[first + length];
    fragment.add(running_sums_[first], -1);
    evaluate(fragment.fit(), cutoff_ - 1);

    std::array<uint64_t, kRounds> path{};
    for (size_t round = 0;; ++round) {
      const uint64_t key = selection_key();
      const std::span walked(path.data(), round);
      if (finished_.contains(key) || std::ranges::find(walked, key) != walked.end()) {
        finished_.insert(walked.begin(), walked.end());
        return;
      }
      if (round == kRounds) return;  // Unfinished: a later start may get further along this path.
      path[round] = key;
      evaluate(sum_selection().fit(), cutoff_ + 1);
    }
  }

  [[nodiscard]] TmFit result(int native_length) const {
    TmFit fit{static_cast<double>(best_sum_) / native_length, best_};
    for (size_t row = 0; row < 3; ++row) {
      fit.motion.translation[row] += native_centre_[row];
      for (size_t k = 0; k < 3; ++k) {
        fit.motion.translation[row] -= best_.rotation[3 * row + k] * model_centre_[k];
      }
    }
    return fit;
  }

 private:
  // Scores a superposition, and selects the pairs that it brings within the cutoff.
  void evaluate(const RigidMotion& motion, float cutoff) {
    const auto to_float = [](double value) { return Floats{} + static_cast<float>(value); };
    std::array<Floats, 9> r;
    std::array<Floats, 3> t;
    std::ranges::transform(motion.rotation, r.begin(), to_float);
    std::ranges::transform(motion.translation, t.begin(), to_float);
    const float d0_squared = d0_squared_;
    Floats sums{};
    Floats* distance = distances_.data();
    for (const auto& [from, to] : blocks_) {
      const Floats x = r[0] * from[0] + r[1] * from[1] + r[2] * from[2] + t[0] - to[0];
      const Floats y = r[3] * from[0] + r[4] * from[1] + r[5] * from[2] + t[1] - to[1];
      const Floats z = r[6] * from[0] + r[7] * from[1] + r[8] * from[2] + t[2] - to[2];
      *distance = x * x + y * y + z * z;
      sums += d0_squared / (d0_squared + *distance++);
    }
    const float sum = sums[0] + sums[1] + sums[2] + sums[3];
    if (sum > best_sum_) {
      best_sum_ = sum;
      best_ = motion;
    }
    if (select_within(cutoff) < kFewestPairs && count_ > kFewestPairs) widen(cutoff);
  }

  int select_within(float cutoff) {
    const float limit = cutoff * cutoff;
    Bits counts{};
    for (size_t word = 0; word < selected_.size(); ++word) {
      const size_t end = std::min((word + 1) * kBlocksPerWord, distances_.size());
      Bits bits{};
      for (size_t block = end; block-- > word * kBlocksPerWord;) {
        const Bits close = __builtin_convertvector(distances_[block] < limit, Bits);  // 0 or -1
        bits = (bits << 1U) - close;
        counts -= close;
      }
      selected_[word] = bits;
    }
    return static_cast<int>(counts[0] + counts[1] + counts[2] + counts[3]);
  }

  // Raises the cutoff in steps of half an angstrom until enough pairs are selected.
  void widen(float cutoff) {
    std::array<float, kFewestPairs> nearest{INFINITY, INFINITY, INFINITY};
    for (int i = 0; i < count_; ++i) {
      float distance = distances_[i / kLanes][i % kLanes];
      if (distance >= nearest.back()) continue;
      for (float& kept : nearest) {
        if (distance < kept) std::swap(distance, kept);
      }
    }
    float steps = std::floor(2 * (std::sqrt(nearest.back()) - cutoff)) + 1;
    if (select_within(cutoff + steps / 2) < kFewestPairs) select_within(cutoff + ++steps / 2);
  }

  // Among the million sets of the largest search, the chance of a collision is below 1e-7.
  [[nodiscard]] uint64_t selection_key() const {
    uint64_t key = 0;
    for (const Bits& word : selected_) {
      for (const uint64_t half : std::bit_cast<std::array<uint64_t, 2>>(word)) {
        key = (key ^ half) * 0x9E3779B97F4A7C15;
        key = (key ^ (key >> 32U)) * 0xD6E8FEB86659FD93;
        key ^= key >> 32U;
      }
    }
    return key;
  }

  // Updates the sums by the pairs that have entered or left since the last call.
  const Moments& sum_selection() {
    Moments sums = sums_;
    for (size_t word = 0; word < selected_.size(); ++word) {
      for (int lane = 0; lane < kLanes; ++lane) {
        const uint32_t now = selected_[word][lane];
        for (uint32_t changed = now ^ summed_[word][lane]; changed != 0; changed &= changed - 1) {
          const auto bit = static_cast<uint32_t>(std::countr_zero(changed));
          sums.add(pairs_[(word * kBlocksPerWord + bit) * kLanes + lane],
                   2.0 * ((now >> bit) & 1U) - 1);
        }
      }
      summed_[word] = selected_[word];
    }
    return sums_ = sums;
  }

  int count_;
  float d0_squared_, cutoff_;
  Point model_centre_, native_centre_;  // Single precision is at its best near the origin.
  std::vector<Block> blocks_;
  std::vector<Floats> distances_;  // Squared.
  Selection selected_, summed_;
  std::vector<Moments> pairs_, running_sums_;
  Moments sums_;  // Of the pairs in summed_.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_set<uint64_t> finished_{&memory_};
  float best_sum_ = -1;
  RigidMotion best_;
};

}  // namespace

double rna_d0(int native_length) {
  if (native_length <= 11) return 0.3;
  if (native_length <= 15) return 0.4;
  if (native_length <= 19) return 0.5;
  if (native_length <= 23) return 0.6;
  if (native_length < 30) return 0.7;
  return 0.6 * std::sqrt(native_length - 0.5) - 2.5;
}

TmFit search_tm_score(std::span<const Point> model, std::span<const Point> native,
                      int native_length, int stride) {
  Search search(model, native, rna_d0(native_length));
  const auto count = static_cast<int>(model.size());
  const int shortest = std::min(count, kShortestFragment);
  for (int halvings = 0;; ++halvings) {
    const int length = halvings == kHalvings ? shortest : std::max(count >> halvings, shortest);
    for (int first = 0; first + length <= count; first += stride) search.start_from(first, length);
    if (length == shortest) return search.result(native_length);
  }
}

}  // namespace stemloop::score
