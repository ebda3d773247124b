#include "score/chain_matching.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

namespace stemloop::score {
namespace {

using Matches = std::vector<ChainMatch>;
using Assignment = std::vector<ResiduePair>;  // Of chains.

int total_matches(const Matches& matches) {
  int total = 0;
  for (const ChainMatch& match : matches) total += match.pairing.matches();
  return total;
}

class Matcher {
 public:
  Matcher(const Trace& model, const Trace& native) : model_(model), native_(native) {
    for (int m = 0; m < std::ssize(model.chains); ++m) {
      for (int n = 0; n < std::ssize(native.chains); ++n) {
        candidates_.push_back(
            {{m}, {n}, pair_residues(model.chains[m].residues, native.chains[n].residues)});
      }
    }
  }

  // The best pair of chains, then every further pair whose sequences are related.
  [[nodiscard]] Assignment by_sequence() const {
    Assignment order;
    for (const ChainMatch& match : candidates_) {
      order.push_back({match.model_chains[0], match.native_chains[0]});
    }
    std::ranges::stable_sort(order, std::greater(), [&](ResiduePair chains) {
      const Pairing& pairing = at(chains).pairing;
      return std::tuple(same_molecule(chains), pairing.matches() - pairing.mismatches,
                        model_.chains[chains.model].id == native_.chains[chains.native].id);
    });
    Assignment taken;
    for (const ResiduePair next : order) {
      const bool free = std::ranges::none_of(taken, [&](ResiduePair chains) {
        return chains.model == next.model || chains.native == next.native;
      });
      if (taken.empty() || (free && same_molecule(next))) taken.push_back(next);
    }
    return taken;
  }

  // Copies of one sequence are interchangeable: exchanges two at a time while the score rises.
  void exchange_copies(Assignment& assignment) const {
    if (assignment.size() < 2) return;
    double best = quick_score(assignment);
    for (bool improved = true; improved;) {
      improved = false;
      for (size_t slot = 0; slot < assignment.size(); ++slot) {
        for (const auto& [side, chains] : {std::pair(&ResiduePair::model, &model_.chains),
                                           std::pair(&ResiduePair::native, &native_.chains)}) {
          for (int chain = 0; chain < std::ssize(*chains); ++chain) {
            const auto trial = exchanged(assignment, side, assignment[slot].*side, chain);
            const double score = trial ? quick_score(*trial) : 0;
            if (!trial || score <= best + 1e-4) continue;
            best = score;
            assignment = *trial;
            improved = true;
          }
        }
      }
    }
  }

  [[nodiscard]] Matches matches(Assignment assignment) const {
    std::ranges::sort(assignment, {}, &ResiduePair::native);
    Matches matches;
    for (const ResiduePair chains : assignment) matches.push_back(at(chains));
    return matches;
  }

 private:
  [[nodiscard]] const ChainMatch& at(ResiduePair chains) const {
    return candidates_[chains.model * native_.chains.size() + chains.native];
  }

  // A chain of a few nucleotides is found by chance in any long one.
  [[nodiscard]] bool same_molecule(ResiduePair chains) const {
    const Pairing& pairing = at(chains).pairing;
    const auto longer = std::max(std::ssize(model_.chains[chains.model].residues),
                                 std::ssize(native_.chains[chains.native].residues));
    return pairing.related && pairing.matches() >= std::min<int64_t>(kBeyondChance, longer / 3);
  }

  // Copies may differ in which residues were observed, but not in their bases.
  [[nodiscard]] std::optional<Assignment> exchanged(Assignment assignment, int ResiduePair::* side,
                                                    int first, int second) const {
    if (first == second) return std::nullopt;
    for (ResiduePair& chains : assignment) {
      if (chains.*side != first && chains.*side != second) continue;
      const Pairing& before = at(chains).pairing;
      chains.*side = first + second - chains.*side;
      const Pairing& after = at(chains).pairing;
      if (!after.related || after.mismatches > before.mismatches ||
          5 * after.matches() < 4 * before.matches()) {
        return std::nullopt;
      }
    }
    return assignment;
  }

  [[nodiscard]] double quick_score(const Assignment& assignment) const {
    const PairedPoints points = gather_points(matches(assignment), model_, native_);
    const auto count = static_cast<int>(points.model.size());
    if (count < kFewestPairs) return 0;
    return search_tm_score(points.model, points.native, points.native_length, 1 + count / 8).score;
  }

  const Trace& model_;
  const Trace& native_;
  Matches candidates_;  // [model chains, native chains]
};

// The chains of which some residue is paired.
std::vector<int> paired_chains(const Trace& trace, const Pairing& pairing,
                               int ResiduePair::* side) {
  std::vector<int> owners;
  for (int chain = 0; chain < std::ssize(trace.chains); ++chain) {
    owners.insert(owners.end(), trace.chains[chain].residues.size(), chain);
  }
  std::set<int> chains;
  for (const ResiduePair& pair : pairing.pairs) chains.insert(owners[pair.*side]);
  return {chains.begin(), chains.end()};
}

// Many predictors fold several strands as one chain.
ChainMatch match_joined(const Trace& model, const Trace& native) {
  ChainMatch match{
      std::vector<int>(model.chains.size()), std::vector<int>(native.chains.size()), {}};
  std::iota(match.model_chains.begin(), match.model_chains.end(), 0);
  std::iota(match.native_chains.begin(), match.native_chains.end(), 0);
  const auto pair = [&] {
    match.pairing = pair_residues(join_chains(model, match.model_chains),
                                  join_chains(native, match.native_chains));
  };
  pair();
  if (!match.pairing.related) return match;
  match.model_chains = paired_chains(model, match.pairing, &ResiduePair::model);
  match.native_chains = paired_chains(native, match.pairing, &ResiduePair::native);
  pair();
  return match;
}

}  // namespace

std::vector<TraceResidue> join_chains(const Trace& trace, const std::vector<int>& chains) {
  std::vector<TraceResidue> joined;
  for (const int chain : chains) {
    const size_t start = joined.size();
    const auto& residues = trace.chains[chain].residues;
    joined.insert(joined.end(), residues.begin(), residues.end());
    joined[start].after_break = true;
  }
  return joined;
}

PairedPoints gather_points(const Matches& matches, const Trace& model, const Trace& native) {
  PairedPoints points;
  for (const ChainMatch& match : matches) {
    const std::vector<TraceResidue> from = join_chains(model, match.model_chains);
    const std::vector<TraceResidue> to = join_chains(native, match.native_chains);
    for (const auto [m, n] : match.pairing.pairs) {
      points.model.push_back(from[m].position);
      points.native.push_back(to[n].position);
    }
    points.native_length += static_cast<int>(to.size());
  }
  if (native.chosen) {  // A chain that the user asked for counts, whether or not the model has it.
    points.native_length = 0;
    for (const TraceChain& chain : native.chains) {
      points.native_length += static_cast<int>(chain.residues.size());
    }
  }
  return points;
}

Matches match_chains(const Trace& model, const Trace& native) {
  const bool same_count = model.chains.size() == native.chains.size();
  if (same_count && (model.chains.size() == 1 || (model.chosen && native.chosen))) {
    Matches matches;
    for (int i = 0; i < std::ssize(model.chains); ++i) {
      matches.push_back(
          {{i}, {i}, pair_residues(model.chains[i].residues, native.chains[i].residues)});
    }
    return matches;
  }
  const Matcher matcher(model, native);
  Assignment assignment = matcher.by_sequence();
  matcher.exchange_copies(assignment);
  Matches separate = matcher.matches(assignment);
  if (same_count) return separate;

  // A few more matches come by chance, from filling one copy's gaps with another's residues.
  constexpr int kShortestStrand = 6;
  ChainMatch joined = match_joined(model, native);
  const auto covers_most = [&](const Trace& trace, const std::vector<int>& chains) {
    return 4 * joined.pairing.matches() >= 3 * std::ssize(join_chains(trace, chains));
  };
  if (joined.pairing.related &&
      joined.pairing.matches() >= total_matches(separate) + kShortestStrand &&
      (joined.model_chains.size() == 1 || covers_most(model, joined.model_chains)) &&
      (joined.native_chains.size() == 1 || covers_most(native, joined.native_chains))) {
    return {std::move(joined)};
  }
  return separate;
}

}  // namespace stemloop::score
