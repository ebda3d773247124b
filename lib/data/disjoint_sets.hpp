#pragma once

#include <boost/pending/disjoint_sets.hpp>
#include <map>
#include <vector>

namespace stemloop::data {

using DisjointSets = boost::disjoint_sets_with_storage<>;

// The sets' members, ascending, in the order of their first members.
inline std::vector<std::vector<size_t>> members_of(DisjointSets& sets, size_t count) {
  std::map<size_t, size_t> numbers;
  std::vector<std::vector<size_t>> members;
  for (size_t index = 0; index < count; ++index) {
    const auto [known, is_new] = numbers.try_emplace(sets.find_set(index), members.size());
    if (is_new) members.emplace_back();
    members[known->second].push_back(index);
  }
  return members;
}

}  // namespace stemloop::data
