#include "score/comparison.hpp"

#include <algorithm>
#include <gemmi/util.hpp>

#include "core/error.hpp"
#include "score/chain_matching.hpp"

namespace stemloop::score {
namespace {

ComparedSide describe_side(const std::string& role, const Trace& trace,
                           const std::vector<ChainMatch>& matches,
                           std::vector<int> ChainMatch::* side, std::vector<std::string>& notes) {
  std::vector<int> used;
  for (const ChainMatch& match : matches) {
    used.insert(used.end(), (match.*side).begin(), (match.*side).end());
  }
  std::vector<std::string> ids;
  std::vector<std::string> labels;
  for (const int chain : used) {
    ids.push_back(trace.chains[chain].id);
    if (!trace.chains[chain].label_id.empty()) labels.push_back(trace.chains[chain].label_id);
  }
  std::vector<std::string> unused;
  for (int chain = 0; chain < std::ssize(trace.chains); ++chain) {
    if (std::ranges::count(used, chain) == 0) unused.push_back(trace.chains[chain].id);
  }
  unused.insert(unused.end(), trace.unused_chains.begin(), trace.unused_chains.end());
  const std::vector<TraceResidue> residues = join_chains(trace, used);

  for (const std::string& note : trace.notes) notes.push_back(cat(role, ": ", note));
  if (!unused.empty()) {
    notes.push_back(
        cat(role, ": ignored chain", unused.size() > 1 ? "s " : " ", gemmi::join_str(unused, ",")));
  }
  if (const auto count = std::ranges::count(residues, true, &TraceResidue::modified); count > 0) {
    notes.push_back(cat(role, ": included ", count, " modified nt"));
  }
  return {gemmi::join_str(ids, ","), gemmi::join_str(labels, ","),
          static_cast<int>(residues.size())};
}

void describe_pairing(const std::vector<ChainMatch>& matches, Comparison& result) {
  bool related = true;
  for (const ChainMatch& match : matches) {
    result.mismatches += match.pairing.mismatches;
    result.by_number = result.by_number && match.pairing.same_numbers;
    related = related && match.pairing.related;
  }
  if (matches.size() > 1) {
    result.notes.push_back(cat("scored ", matches.size(), " chains together"));
  } else if (matches[0].model_chains.size() + matches[0].native_chains.size() > 2) {
    result.notes.emplace_back("read several strands as one chain");
  }
  if (!result.by_number) result.notes.emplace_back("the numbering differs, so paired by sequence");
  if (result.mismatches > 0) {
    result.notes.push_back(cat(result.mismatches, " of ", result.paired, " paired bases differ",
                               related ? "" : ", so the pairing by number may be meaningless"));
  }
}

}  // namespace

Trace read_trace(const mol::StructureFile& file, const ChainChoice& choice, Rules rules) {
  return rules == Rules::kUsalign ? read_usalign_trace(file, choice) : read_trace(file, choice);
}

Comparison compare(const Trace& model, const Trace& native, Rules rules) {
  std::vector<ChainMatch> matches;
  if (rules == Rules::kUsalign) {
    matches.push_back(
        {{0}, {0}, pair_as_usalign(model.chains[0].residues, native.chains[0].residues)});
    matches[0].pairing.same_numbers = true;  // Insertion codes do not count.
  } else {
    matches = match_chains(model, native);
  }
  const PairedPoints points = gather_points(matches, model, native);

  Comparison result;
  result.paired = static_cast<int>(points.model.size());
  describe_pairing(matches, result);
  result.model = describe_side("model", model, matches, &ChainMatch::model_chains, result.notes);
  result.native =
      describe_side("native", native, matches, &ChainMatch::native_chains, result.notes);
  if (const int absent = points.native_length - result.native.length; absent > 0) {
    result.notes.push_back(
        cat("the model lacks ", absent, " nt of whole chosen chains, which count"));
    result.native.length = points.native_length;
  }
  if (result.paired >= kFewestPairs) {
    result.fit = search_tm_score(points.model, points.native, points.native_length);
    result.rmsd = rmsd(points.model, points.native);
  }
  return result;
}

}  // namespace stemloop::score
