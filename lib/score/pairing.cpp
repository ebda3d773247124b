#include "score/pairing.hpp"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>

namespace stemloop::score {
namespace {

// A gap costs less than one match where the chain is broken, and four where it is whole: so missing
// residues go where they are missing, and a mutation stays a mismatch. Its length hardly counts.
constexpr int kMatch = 20;
constexpr int kMismatch = -20;
constexpr int kGapAtBreak = 10;
constexpr int kGap = 80;
constexpr int kGapResidue = 1;

bool differ(char first, char second) { return first != second && first != 'N' && second != 'N'; }

Pairing describe(std::vector<ResiduePair> pairs, Residues model, Residues native) {
  Pairing pairing{.pairs = std::move(pairs)};
  for (const auto [m, n] : pairing.pairs) {
    pairing.mismatches += static_cast<int>(differ(model[m].base, native[n].base));
    pairing.same_numbers = pairing.same_numbers && model[m].number == native[n].number &&
                           model[m].insertion == native[n].insertion;
  }
  // Chance alignments of any length reach 60% identity, or a perfect overlap of a few residues.
  const auto paired = static_cast<int>(pairing.pairs.size());
  const auto shorter = static_cast<int>(std::min(model.size(), native.size()));
  pairing.related =
      5 * pairing.matches() >= 4 * paired &&
      (2 * paired >= shorter || (paired >= kBeyondChance && 20 * pairing.mismatches <= paired));
  return pairing;
}

std::vector<ResiduePair> pair_by_number(Residues model, Residues native) {
  const auto key = [](const TraceResidue& residue) {
    return std::pair(residue.number, residue.insertion);
  };
  std::map<std::pair<int, char>, int> unpaired;
  for (int m = 0; m < std::ssize(model); ++m) unpaired.emplace(key(model[m]), m);
  std::vector<ResiduePair> pairs;
  for (int n = 0; n < std::ssize(native); ++n) {
    const auto found = unpaired.find(key(native[n]));
    if (found == unpaired.end()) continue;
    pairs.push_back({found->second, n});
    unpaired.erase(found);
  }
  return pairs;
}

// Gotoh's alignment with free end gaps.
class Aligner {
 public:
  Aligner(Residues model, Residues native)
      : model_(model), native_(native), steps_(model.size() * native.size()) {
    // The cost of a gap after each residue.
    std::vector<int> native_gap(native.size(), kGap);
    for (size_t n = 1; n < native.size(); ++n) {
      if (native[n].after_break) native_gap[n - 1] = kGapAtBreak;
    }
    std::vector<int> best(native.size(), 0);
    std::vector<int> skipping_model(native.size(), kNever);
    for (size_t m = 0; m < model.size(); ++m) {
      // A poor model has breaks anywhere, so its numbering must agree that something is missing.
      const bool broken = m + 1 < model.size() && model[m + 1].after_break &&
                          model[m + 1].number != model[m].number + 1;
      fill_row(m, broken ? kGapAtBreak : kGap, native_gap, best, skipping_model);
      consider_end(best.back(), m, native.size() - 1);
    }
    for (size_t n = 0; n < native.size(); ++n) consider_end(best[n], model.size() - 1, n);
  }

  [[nodiscard]] int score() const { return score_; }

  [[nodiscard]] std::vector<ResiduePair> pairs() const {
    std::vector<ResiduePair> pairs;
    unsigned gap = 0;
    for (auto [m, n] = end_; m >= 0 && n >= 0;) {
      const unsigned step = steps_[m * native_.size() + n];
      if (gap == 0) gap = (step & kSkipNative) != 0 ? kSkipNative : step & kSkipModel;
      if (gap == 0) pairs.push_back({m, n});
      if (gap != kSkipNative) --m;
      if (gap != kSkipModel) --n;
      if ((step & (gap << kExtends)) == 0) gap = 0;
    }
    std::ranges::reverse(pairs);
    return pairs;
  }

 private:
  static constexpr int kNever = std::numeric_limits<int>::min() / 2;
  // The best way into a cell; shifted by kExtends, whether that gap was open already.
  static constexpr unsigned kSkipModel = 1, kSkipNative = 2, kExtends = 2;

  void fill_row(size_t m, int model_gap, std::span<const int> native_gap, std::span<int> best,
                std::span<int> skipping_model) {
    const char base = model_[m].base;
    const Residues native = native_;
    uint8_t* steps = &steps_[m * native.size()];
    int diagonal = 0;
    int left = 0;
    int skipping_native = kNever;
    for (size_t n = 0; n < native.size(); ++n) {
      const int paired = diagonal + (differ(base, native[n].base) ? kMismatch : kMatch);
      diagonal = best[n];
      const bool extends_model = skipping_model[n] >= diagonal - native_gap[n];
      const bool extends_native = skipping_native >= left - model_gap;
      skipping_model[n] = std::max(skipping_model[n], diagonal - native_gap[n]) - kGapResidue;
      skipping_native = std::max(skipping_native, left - model_gap) - kGapResidue;
      const int without_native_gap = std::max(paired, skipping_model[n]);
      steps[n] = (skipping_model[n] > paired ? kSkipModel : 0) |
                 (skipping_native > without_native_gap ? kSkipNative : 0) |
                 (extends_model ? kSkipModel << kExtends : 0) |
                 (extends_native ? kSkipNative << kExtends : 0);
      left = best[n] = std::max(without_native_gap, skipping_native);
    }
  }

  void consider_end(int score, size_t m, size_t n) {
    if (score <= score_) return;
    score_ = score;
    end_ = {static_cast<int>(m), static_cast<int>(n)};
  }

  Residues model_, native_;
  std::vector<uint8_t> steps_;  // [model, native]
  int score_ = 0;
  ResiduePair end_{-1, -1};
};

}  // namespace

Pairing pair_residues(Residues model, Residues native) {
  Pairing numbered = describe(pair_by_number(model, native), model, native);
  if (numbered.matches() == std::min(std::ssize(model), std::ssize(native))) return numbered;

  const Aligner aligner(model, native);
  if (numbered.matches() * kMatch + numbered.mismatches * kMismatch >= aligner.score()) {
    return numbered;
  }
  Pairing aligned = describe(aligner.pairs(), model, native);
  // With enough gaps, a short sequence can be spelled out of any long one.
  const bool compact = 2 * aligner.score() >= kMatch * aligned.matches();
  return aligned.related && compact ? aligned : numbered;
}

Pairing pair_as_usalign(Residues model, Residues native) {
  std::vector<ResiduePair> pairs;
  for (int m = 0, n = 0; m < std::ssize(model) && n < std::ssize(native);) {
    const int ahead = model[m].number - native[n].number;
    if (ahead == 0) pairs.push_back({m, n});
    if (ahead <= 0) ++m;
    if (ahead >= 0) ++n;
  }
  return describe(std::move(pairs), model, native);
}

}  // namespace stemloop::score
