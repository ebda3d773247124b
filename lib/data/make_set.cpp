#include "data/make_set.hpp"

#include <algorithm>

#include "core/log.hpp"
#include "core/text.hpp"
#include "data/set_folder.hpp"
#include "mol/dictionary.hpp"

namespace stemloop::data {
namespace {

constexpr const char* kRna3dbRelease = "2024-12-04";

void validate(const SetRequest& request) {
  const Selection& selection = request.selection;
  selection.filter.validate();
  if (selection.targets && selection.grouping != Grouping::kSingle) {
    throw UsageError("--targets writes single chains, so it needs --entries single");
  }
  if (selection.drop_identity > 0 && request.against.empty()) {
    throw UsageError("to leave out sequences that overlap the training data, name that data with ",
                     "--against; --drop-identity 0 keeps them");
  }
  for (const std::string& input : request.inputs) {
    std::error_code absent;
    if (std::filesystem::equivalent(input, request.output, absent)) {
      throw UsageError("--output is the folder of structures itself; choose another");
    }
  }
}

void add_alignments(const SetRequest& request, const std::vector<InputFile>& files,
                    Collection& collection, Spool& spool) {
  const std::vector<std::string> sequences = distinct_sequences(collection);
  std::vector<Skip> skipped;
  collection.alignments =
      match_alignments(files, sequences, request.max_depth, request.threads, spool, skipped);
  const auto has_alignment = [&](const std::string& sequence) {
    return collection.alignments.contains(sequence);
  };
  const auto covered = std::ranges::count_if(collection.entries, [&](const CollectedEntry& one) {
    return std::ranges::any_of(one.entry.sequences, has_alignment);
  });
  const std::string coverage =
      cat("alignments for ", collection.alignments.size(), " of ", sequences.size(),
          " sequences, in ", covered, " of ", collection.entries.size(), " entries");
  if (covered > 0) {
    log::note(coverage);
  } else {
    log::warn(coverage, "; an alignment's first row must be the chain's sequence");
  }
  std::ranges::move(skipped, std::back_inserter(collection.skipped));
}

void report(const Collection& collection, const std::filesystem::path& folder) {
  int64_t nucleotides = 0;
  int clusters = 0;
  for (const CollectedEntry& collected : collection.entries) {
    nucleotides += collected.entry.nucleotides();
    clusters = std::max(clusters, collected.entry.cluster + 1);
  }
  if (!collection.skipped.empty()) {
    log::note("left out, and listed in skipped.tsv: ", count_reasons(collection.skipped));
  }
  log::note(
      folder.string(), ": entries: ", collection.entries.size(), ", nucleotides: ", nucleotides,
      ", distinct sequences: ", distinct_sequences(collection).size(), ", clusters: ", clusters);
}

}  // namespace

Selection preset(const std::string& name) {
  if (name == "paper") {
    return {.grouping = Grouping::kSingle,
            .filter = {.shortest = 32,
                       .worst_resolution = 9,
                       .most_of_one_base = 0.8,
                       .most_unknown = 0.3,
                       .released_until = kRna3dbRelease},
            .clusters = {.identity = 0.99}};
  }
  if (name == "recent-pdb") {
    return {.grouping = Grouping::kSingle,
            .filter = {.shortest = 30,
                       .longest = 1000,
                       .worst_resolution = 3.999,  // Better than 4.
                       .released_from = kRna3dbRelease,
                       .released_until = "2025-04-28",
                       .needs_resolution = true,
                       .most_chains = 20},
            .unique = true,
            .drop_identity = 1,
            .targets = true};
  }
  return {};
}

void make_set(const SetRequest& request) {
  validate(request);
  const Selection& selection = request.selection;
  // What is quick to check comes before the long read.
  const mol::Dictionary dictionary(request.component_files);
  const std::vector<InputFile> alignment_files = list_files(request.alignments);
  const SetFolder folder(request.output);
  const References references = read_references(request.against, request.threads);

  Spool spool(request.output);
  Collection collection = collect_structures(
      request.inputs, {selection.grouping, selection.filter, request.threads}, dictionary, spool);
  if (selection.unique) drop_duplicates(collection);
  if (!request.against.empty()) {
    compare_with(collection, references, selection.drop_identity, request.threads);
    if (collection.entries.empty()) {
      throw InputError(join(request.inputs), "every usable entry overlaps ", join(request.against));
    }
  }
  assign_clusters(collection, selection.clusters, request.threads);
  if (!request.alignments.empty()) add_alignments(request, alignment_files, collection, spool);
  folder.write(collection, spool, dictionary, selection.targets);
  report(collection, request.output);
}

}  // namespace stemloop::data
