#include "score/lddt.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>

namespace stemloop::score {
namespace {

constexpr float kRadius = 15;
constexpr std::array kTolerances{0.5F, 1.0F, 2.0F, 4.0F};  // Angstroms.

struct Tally {
  int64_t kept = 0, pairs = 0;

  [[nodiscard]] double share(double if_empty) const {
    if (pairs == 0) return if_empty;
    return static_cast<double>(kept) / static_cast<double>(pairs * std::ssize(kTolerances));
  }
};

}  // namespace

Lddt lddt(std::span<const mol::Point> model, std::span<const mol::Point> native,
          std::span<const int> residues, int residue_count) {
  // In order along x, each atom's neighbours lie in a short run after it.
  std::vector<size_t> order(native.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t atom) { return native[atom][0]; });

  Tally all;
  std::vector<Tally> tallies(residue_count);
  for (auto i = order.begin(); i != order.end(); ++i) {
    for (auto j = i + 1; j != order.end() && native[*j][0] - native[*i][0] < kRadius; ++j) {
      const float expected = mol::distance(native[*i], native[*j]);
      if (expected >= kRadius || residues[*i] == residues[*j]) continue;
      const float error = std::abs(mol::distance(model[*i], model[*j]) - expected);
      const auto kept = std::ranges::count_if(kTolerances, [&](float t) { return error < t; });
      for (Tally* tally : {&all, &tallies[residues[*i]], &tallies[residues[*j]]}) {
        tally->kept += kept;
        ++tally->pairs;
      }
    }
  }
  Lddt result{.overall = all.share(0)};
  for (const Tally& tally : tallies) {
    result.by_residue.push_back(tally.share(std::numeric_limits<double>::quiet_NaN()));
  }
  return result;
}

}  // namespace stemloop::score
