#include "pipeline/fold_split.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "core/error.hpp"
#include "io/table.hpp"

namespace stemloop::pipeline {
namespace {

// A cluster with more of the entries than this is what the set is about, so it always trains.
constexpr double kLargestHeldOutCluster = 1.0 / 3;

uint64_t shuffled_place(const data::Entry& entry) { return Random(0).fork(entry.name).bits(); }

std::set<int> held_out_clusters(const std::vector<data::Entry>& entries, double share) {
  std::map<int, std::vector<const data::Entry*>> members;
  for (const data::Entry& entry : entries) members[entry.cluster].push_back(&entry);
  std::multimap<uint64_t, int> order;
  for (const auto& [cluster, own] : members) {
    const double part = static_cast<double>(own.size()) / static_cast<double>(entries.size());
    if (part <= kLargestHeldOutCluster) order.emplace(shuffled_place(*own.front()), cluster);
  }
  const auto clusters = static_cast<double>(members.size());
  const auto wanted = static_cast<size_t>(std::min(std::round(share * clusters), clusters - 1));
  std::set<int> held;
  for (auto next = order.begin(); next != order.end() && held.size() < wanted; ++next) {
    held.insert(next->second);
  }
  return held;
}

}  // namespace

Split split_entries(const std::vector<data::Entry>& entries, const data::Filter& filter,
                    double share) {
  const std::set<int> held = held_out_clusters(entries, share);
  data::Filter any_length = filter;  // Validation has its own limit.
  any_length.longest = 0;
  Split split;
  for (size_t index = 0; index < entries.size(); ++index) {
    const bool is_held = held.contains(entries[index].cluster);
    split.objections.push_back((is_held ? any_length : filter).objection(entries[index]));
    if (split.objections.back().empty()) {
      (is_held ? split.held_out : split.training).push_back(index);
    }
  }
  return split;
}

EntryIndices choose_validation_targets(const std::vector<data::Entry>& entries,
                                       const EntryIndices& candidates,
                                       const ValidationOptions& options) {
  std::map<int, int> seen;                                // By cluster.
  std::vector<std::tuple<int, uint64_t, size_t>> ranked;  // Every cluster's first, then seconds.
  for (const size_t index : candidates) {
    const data::Entry& entry = entries[index];
    if (entry.tokens > options.longest) continue;
    ranked.emplace_back(seen[entry.cluster]++, shuffled_place(entry), index);
  }
  std::ranges::sort(ranked);
  ranked.resize(std::min<size_t>(ranked.size(), options.targets));
  EntryIndices chosen;
  for (const auto& target : ranked) chosen.push_back(std::get<2>(target));
  std::ranges::sort(chosen);
  return chosen;
}

std::string describe_split(const std::vector<data::Entry>& entries, const Split& split) {
  std::vector<std::string> uses(entries.size(), "left_out");
  for (const size_t index : split.training) uses[index] = "training";
  for (const size_t index : split.held_out) uses[index] = "held_out";
  std::string table = io::tsv_row({"name", "cluster", "use", "reason"});
  for (size_t index = 0; index < entries.size(); ++index) {
    table += io::tsv_row(
        {entries[index].name, cat(entries[index].cluster), uses[index], split.objections[index]});
  }
  return table;
}

}  // namespace stemloop::pipeline
