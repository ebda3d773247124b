#include "data/alignment_folder.hpp"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <optional>
#include <set>
#include <tuple>

#include "core/log.hpp"
#include "core/parallel.hpp"
#include "core/progress.hpp"
#include "data/packed_alignment.hpp"
#include "data/pairwise.hpp"
#include "seq/alignment_file.hpp"
#include "seq/alignment_reader.hpp"
#include "seq/alignment_rows.hpp"

namespace stemloop::data {
namespace {

constexpr size_t kShortestInexact = 20;  // Fewer letters fit into another sequence by chance.

struct Fit {
  std::vector<int> columns;  // [sequence]: the alignment's column, or -1.
  int64_t differences = 0;   // Letters of either that the other lacks.
};

// Quick, and rules out nearly every pair.
bool is_subsequence(std::string_view part, std::string_view whole) {
  size_t found = 0;
  for (size_t index = 0; found < part.size() && index + part.size() <= whole.size() + found;
       ++index) {
    if (whole[index] == part[found]) ++found;
  }
  return found == part.size();
}

struct Letters {
  explicit Letters(const std::string& sequence) : all(sequence), known(known_letters(sequence)) {}
  std::string all, known;
};

std::optional<Fit> find_fit(const Letters& sequence, const Letters& query) {
  Fit fit;
  if (sequence.all == query.all) {
    fit.columns.resize(query.all.size());
    std::iota(fit.columns.begin(), fit.columns.end(), 0);
    return fit;
  }
  const auto& [part, whole] = std::minmax(sequence.known, query.known, [](auto& one, auto& other) {
    return one.size() < other.size();
  });
  if (part.size() < kShortestInexact || 2 * part.size() < whole.size() ||
      !is_subsequence(part, whole)) {
    return std::nullopt;
  }
  fit.columns = matching_positions(sequence.all, query.all);
  int64_t identical = 0;
  for (size_t index = 0; index < fit.columns.size(); ++index) {
    const int column = fit.columns[index];
    const char letter = sequence.all[index];
    if (column >= 0 && letter != 'N' && letter == query.all[column]) ++identical;
  }
  // A residue or two beyond a break are not worth a gap to the aligner, and go without a column.
  if (20 * identical < 19 * std::ssize(part)) return std::nullopt;
  fit.differences = std::ssize(sequence.all) + std::ssize(query.all) - (2 * identical);
  return fit;
}

// Residues that the query lacks are gaps, and columns that the sequence lacks become insertions.
seq::Alignment project(const seq::Alignment& source, const std::string& sequence,
                       const std::vector<int>& columns, int64_t max_depth) {
  seq::Alignment rows{.query = sequence};
  for (int64_t start = source.width(); start < std::ssize(source.types); start += source.width()) {
    int64_t next = start;  // The first cell that is not yet placed.
    for (const int column : columns) {
      uint16_t inserted = 0;
      for (; next <= start + column; ++next) {
        const bool dropped = next < start + column && source.types[next] != seq::kGapType;
        inserted = seq::add_insertions(inserted, source.insertions[next] + (dropped ? 1 : 0));
      }
      rows.types.push_back(column < 0 ? seq::kGapType : source.types[start + column]);
      rows.insertions.push_back(inserted);
    }
  }
  seq::Alignment projected{.query = sequence};
  for (const char letter : sequence) {
    projected.types.push_back(seq::residue_type(seq::Molecule::kRna, letter));
  }
  projected.insertions.resize(sequence.size());
  seq::append_rows(projected, rows, max_depth);
  return projected;
}

bool has_alignment_suffix(const InputFile& file) {
  static const std::set<std::string> suffixes{".a3m", ".a2m",   ".afa", ".sto", ".stk",      ".sth",
                                              ".fa",  ".fasta", ".fas", ".msa", ".stockholm"};
  return suffixes.contains(format_suffix(file.path));
}

seq::Alignment read_any(const InputFile& file, int64_t max_depth) {
  if (file.path.extension() != seq::kAlignmentExtension) {
    return seq::read_alignment({file.path}, {.max_depth = max_depth});
  }
  seq::Alignment alignment = seq::read_alignment_file(file.path);
  if (alignment.molecule != seq::Molecule::kRna) throw InputError(file.path, "not of an RNA");
  return alignment;
}

}  // namespace

std::map<std::string, StoredAlignment> match_alignments(const std::vector<InputFile>& files,
                                                        const std::vector<std::string>& sequences,
                                                        int64_t max_depth, int threads,
                                                        Spool& spool, std::vector<Skip>& skipped) {
  using Rank = std::tuple<int64_t, int64_t, size_t>;  // Differences, -depth, file; lowest wins.
  const std::vector<Letters> letters(sequences.begin(), sequences.end());
  std::vector<Rank> ranks(sequences.size(), {INT64_MAX, 0, 0});
  std::map<std::string, StoredAlignment> stored;
  std::mutex mutex;

  // Returns why the file is not used, if it turns out not to be.
  const auto offer = [&](const seq::Alignment& alignment, size_t file) {
    const Letters query(alignment.query);
    const char* reason = "unused alignment: its first row is no sequence of the set";
    for (size_t index = 0; index < sequences.size(); ++index) {
      const std::optional<Fit> fit = find_fit(letters[index], query);
      if (!fit) continue;
      reason = "unused alignment: another of the same sequence is closer or deeper";
      const Rank rank{fit->differences, -std::min(alignment.depth(), max_depth), file};
      std::unique_lock lock(mutex);
      if (ranks[index] < rank) continue;
      lock.unlock();
      const seq::Alignment projected =
          project(alignment, sequences[index], fit->columns, max_depth);
      const Extent extent = spool.append(pack_alignment(projected));
      lock.lock();
      if (ranks[index] < rank) continue;
      ranks[index] = rank;
      stored[sequences[index]] = {files[file].shown, projected.depth(), extent};
    }
    return reason;
  };

  std::vector<std::string> reasons(files.size(), "not named like an alignment");
  Progress progress("reading alignments", std::ssize(files));
  parallel_for(std::ssize(files), threads, [&](size_t file) {
    progress.advance();
    if (!has_alignment_suffix(files[file])) return;
    try {
      reasons[file] = offer(read_any(files[file], max_depth), file);
    } catch (const InputError& error) {
      reasons[file] = fault_in(files[file], error);
      log::warn("skipped ", error.what());
    }
  });
  for (const auto& [differences, depth, file] : ranks) {
    if (differences != INT64_MAX) reasons[file].clear();
  }
  for (size_t file = 0; file < files.size(); ++file) {
    if (!reasons[file].empty()) skipped.push_back({files[file].shown, "", reasons[file]});
  }
  return stored;
}

}  // namespace stemloop::data
