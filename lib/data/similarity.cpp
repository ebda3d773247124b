#include "data/similarity.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>
#include <numeric>

#include "core/parallel.hpp"
#include "core/progress.hpp"
#include "data/disjoint_sets.hpp"
#include "data/pairwise.hpp"

namespace stemloop::data {
namespace {

// Sequences up to this are simply aligned with each other. Longer ones must share words first.
constexpr size_t kShortSequence = 400;
constexpr unsigned kWord = 10;
// Less than this much of a far longer sequence, or less than half, matches by chance.
constexpr size_t kShortestFragment = 50;
constexpr int kLongCandidates = 20;  // Long references that a query is aligned with.

// Two bits a letter; each word once.
std::vector<uint32_t> words_of(const std::string& sequence) {
  std::vector<uint32_t> words;
  uint32_t word = 0;
  for (size_t end = 0; end < sequence.size(); ++end) {
    word = ((word * 4) + std::string_view("ACGU").find(sequence[end])) % (1U << (2 * kWord));
    if (end + 1 >= kWord) words.push_back(word);
  }
  std::ranges::sort(words);
  words.erase(std::ranges::unique(words).begin(), words.end());
  return words;
}

class WordIndex {
 public:
  explicit WordIndex(const std::vector<std::string>& sequences) : count_(sequences.size()) {
    for (uint32_t index = 0; index < count_; ++index) {
      for (const uint32_t word : words_of(sequences[index])) postings_.emplace_back(word, index);
    }
    std::ranges::sort(postings_);
  }

  // [sequences]: how many of the words each has.
  [[nodiscard]] std::vector<int> count_shared(const std::vector<uint32_t>& words) const {
    std::vector<int> shared(count_);
    for (const uint32_t word : words) {
      for (const Posting& posting :
           std::ranges::equal_range(postings_, word, {}, &Posting::first)) {
        ++shared[posting.second];
      }
    }
    return shared;
  }

 private:
  using Posting = std::pair<uint32_t, uint32_t>;  // A word, and a sequence that has it.
  size_t count_;
  std::vector<Posting> postings_;
};

// The words that a linked sequence keeps: a third of what scattered changes would leave or, at high
// identity, all but those that each change, a gap beside it and two more gaps could spoil.
double words_needed(size_t words, size_t length, double identity) {
  const double changes = (1 - identity) * static_cast<double>(length);
  const auto all = static_cast<double>(words);
  return std::max(all * std::pow(identity, kWord) / 3, all - (2 * kWord * (changes + 1)));
}

// `sequences` go from short to long.
void link_similar(const std::vector<std::string>& sequences, double identity, int threads,
                  DisjointSets& clusters) {
  const WordIndex index(sequences);
  std::mutex mutex;
  Progress progress("clustering", std::ssize(sequences));
  // A pair that is already joined needs no alignment. Which pairs those are depends on timing, but
  // the clusters do not.
  parallel_for(std::ssize(sequences), threads, [&](size_t one) {
    const std::string& shorter = sequences[one];
    const std::vector<uint32_t> words = words_of(shorter);
    const std::vector<int> shared = index.count_shared(words);
    const double needed = words_needed(words.size(), shorter.size(), identity);
    // The margin is for products such as 0.8 * 35, which round up.
    const int enough = std::max(
        1, static_cast<int>(std::ceil((identity * static_cast<double>(shorter.size())) - 1e-9)));
    for (size_t other = one + 1; other < sequences.size(); ++other) {
      const std::string& longer = sequences[other];
      if (shorter.size() < kShortestFragment && 2 * shorter.size() < longer.size()) break;
      if (longer.size() > kShortSequence && shared[other] < needed) continue;
      std::unique_lock lock(mutex);
      if (clusters.find_set(one) == clusters.find_set(other)) continue;
      lock.unlock();
      if (common_letters(shorter, longer) < enough) continue;
      if (identical_positions(shorter, longer) < enough) continue;
      lock.lock();
      clusters.union_set(one, other);
    }
    progress.advance();
  });
}

Neighbour nearest(const std::string& query, const std::vector<std::string>& references,
                  const WordIndex& index) {
  const std::vector<int> shared = index.count_shared(words_of(query));
  std::vector<int> order(references.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](int other) { return shared[other]; });
  Neighbour best;
  int long_ones = 0;
  for (const int other : order) {
    const std::string& reference = references[other];
    if (std::min(std::ssize(query), std::ssize(reference)) <= best.identical) continue;
    if (reference.find(query) != std::string::npos) return {other, static_cast<int>(query.size())};
    if (reference.size() > kShortSequence && ++long_ones > kLongCandidates) continue;
    if (common_letters(query, reference) <= best.identical) continue;
    const int identical = identical_positions(query, reference);
    if (identical > best.identical) best = {other, identical};
  }
  return best;
}

}  // namespace

std::vector<int> cluster_sequences(const std::vector<std::vector<std::string>>& items,
                                   double identity, int threads) {
  std::map<std::pair<size_t, std::string_view>, std::vector<size_t>> holders;  // Shortest first.
  for (size_t item = 0; item < items.size(); ++item) {
    for (const std::string& sequence : items[item]) {
      holders[{sequence.size(), sequence}].push_back(item);
    }
  }
  // The members of the sets are the distinct sequences, then the items.
  const size_t first_item = holders.size();
  DisjointSets sets(first_item + items.size());
  std::vector<std::string> sequences;
  for (const auto& [key, holding] : holders) {
    for (const size_t item : holding) sets.union_set(sequences.size(), first_item + item);
    sequences.emplace_back(key.second);
  }
  link_similar(sequences, identity, threads, sets);

  std::map<size_t, int> numbers;
  std::vector<int> clusters(items.size());
  for (size_t item = 0; item < items.size(); ++item) {
    clusters[item] =
        numbers.try_emplace(sets.find_set(first_item + item), numbers.size()).first->second;
  }
  return clusters;
}

std::vector<Neighbour> nearest_sequences(const std::vector<std::string>& queries,
                                         const std::vector<std::string>& references, int threads) {
  const WordIndex index(references);
  std::vector<Neighbour> found(queries.size());
  Progress progress("comparing", std::ssize(queries));
  parallel_for(std::ssize(queries), threads, [&](size_t query) {
    found[query] = nearest(queries[query], references, index);
    progress.advance();
  });
  return found;
}

}  // namespace stemloop::data
