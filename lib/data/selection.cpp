#include "data/selection.hpp"

#include <algorithm>
#include <limits>
#include <unordered_set>

#include "data/pairwise.hpp"
#include "data/similarity.hpp"
#include "io/table.hpp"
#include "seq/fasta.hpp"

namespace stemloop::data {
namespace {

// The RNA that speaks for an entry. A short strand that many complexes share, such as an mRNA
// fragment, would tie unrelated ones together.
std::vector<std::string> main_strands(const Entry& entry) {
  constexpr size_t kAlwaysMain = 30;
  std::vector<std::string> strands;
  size_t longest = 0;
  for (const std::string& sequence : entry.sequences) {
    strands.push_back(known_letters(sequence));
    longest = std::max(longest, strands.back().size());
  }
  std::erase_if(strands, [&](const std::string& strand) {
    return strand.size() < kAlwaysMain && 2 * strand.size() < longest;
  });
  return strands;
}

// Keeps the entries to which there is no objection.
template <typename Objection>
void drop_entries(Collection& collection, const Objection& objection_to) {
  std::vector<CollectedEntry> kept;
  for (const CollectedEntry& collected : collection.entries) {
    const std::string objection = objection_to(collected);
    if (objection.empty()) {
      kept.push_back(collected);
    } else {
      collection.skipped.push_back({collected.file, collected.chains, objection});
    }
  }
  collection.entries = std::move(kept);
}

void cluster_by_folder(Collection& collection, Clustering by) {
  std::map<std::string, int> numbers;
  for (CollectedEntry& collected : collection.entries) {
    if (collected.rna3db_component.empty()) {
      throw InputError(collected.file, "is not in RNA3DB's folders, component_N/CLUSTER/; ",
                       "use --clusters sequence");
    }
    const std::string folder =
        cat(collected.rna3db_component, '/',
            by == Clustering::kRna3dbCluster ? collected.rna3db_cluster : "");
    collected.entry.cluster = numbers.try_emplace(folder, numbers.size()).first->second;
  }
}

}  // namespace

void assign_clusters(Collection& collection, const ClusterOptions& options, int threads) {
  if (options.by != Clustering::kSequence) {
    cluster_by_folder(collection, options.by);
    return;
  }
  std::vector<std::vector<std::string>> strands;
  strands.reserve(collection.entries.size());
  for (const CollectedEntry& collected : collection.entries) {
    strands.push_back(main_strands(collected.entry));
  }
  const std::vector<int> clusters = cluster_sequences(strands, options.identity, threads);
  for (size_t index = 0; index < clusters.size(); ++index) {
    collection.entries[index].entry.cluster = clusters[index];
  }
}

void drop_duplicates(Collection& collection) {
  const auto key = [](const CollectedEntry& collected) {
    return std::multiset(collected.entry.sequences.begin(), collected.entry.sequences.end());
  };
  const auto rank = [](const CollectedEntry& collected) {
    const float resolution = collected.entry.resolution;
    return std::pair(resolution > 0 ? resolution : std::numeric_limits<float>::infinity(),
                     -collected.observed);
  };
  std::map<std::multiset<std::string>, const CollectedEntry*> best;
  for (const CollectedEntry& collected : collection.entries) {
    const CollectedEntry*& holder = best[key(collected)];
    if (holder == nullptr || rank(collected) < rank(*holder)) holder = &collected;
  }
  drop_entries(collection, [&](const CollectedEntry& collected) {
    const CollectedEntry* holder = best.at(key(collected));
    return holder == &collected ? "" : cat("same sequence as another entry: ", holder->entry.name);
  });
}

References read_references(const std::vector<std::string>& paths, int threads) {
  References references;
  std::unordered_set<std::string> seen;
  const auto add = [&](const std::string& name, const std::string& sequence) {
    const auto [letters, is_new] = seen.insert(known_letters(sequence));
    if (!is_new) return;
    references.names.push_back(name);
    references.sequences.push_back(*letters);
  };
  for (const std::string& path : paths) {
    std::error_code unreachable;
    if (!std::filesystem::is_directory(path, unreachable)) {
      for (const seq::FastaRecord& record : seq::read_fasta(path))
        add(record.name, record.sequence);
      continue;
    }
    const TrainingSet set(path, {}, threads);
    for (const Entry& entry : set.entries()) {
      for (const std::string& sequence : entry.sequences) add(entry.name, sequence);
    }
  }
  return references;
}

void compare_with(Collection& collection, const References& references, double drop_identity,
                  int threads) {
  std::vector<std::string> queries;
  std::map<std::string, size_t> places;
  for (const CollectedEntry& collected : collection.entries) {
    for (const std::string& strand : main_strands(collected.entry)) {
      if (places.try_emplace(strand, queries.size()).second) queries.push_back(strand);
    }
  }
  const std::vector<Neighbour> nearest = nearest_sequences(queries, references.sequences, threads);
  for (CollectedEntry& collected : collection.entries) {
    for (const std::string& strand : main_strands(collected.entry)) {
      const Neighbour& neighbour = nearest[places.at(strand)];
      if (neighbour.index < 0) continue;
      const double identity = neighbour.identical / static_cast<double>(strand.size());
      if (identity <= collected.identity) continue;
      collected.identity = identity;
      collected.nearest = references.names[neighbour.index];
    }
  }
  if (drop_identity == 0) return;
  drop_entries(collection, [&](const CollectedEntry& collected) {
    if (collected.identity < drop_identity) return std::string();
    return cat("overlaps another set: identity ", io::fixed(collected.identity, 3), " to ",
               collected.nearest);
  });
}

std::vector<std::string> distinct_sequences(const Collection& collection) {
  std::vector<std::string> sequences;
  std::unordered_set<std::string_view> seen;
  for (const CollectedEntry& collected : collection.entries) {
    for (const std::string& sequence : collected.entry.sequences) {
      if (seen.insert(sequence).second) sequences.push_back(sequence);
    }
  }
  return sequences;
}

}  // namespace stemloop::data
