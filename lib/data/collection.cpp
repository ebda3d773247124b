#include "data/collection.hpp"

#include <algorithm>
#include <utility>

#include "core/log.hpp"
#include "core/parallel.hpp"
#include "core/progress.hpp"
#include "core/text.hpp"
#include "data/record.hpp"
#include "mol/component_writer.hpp"
#include "mol/dictionary.hpp"
#include "mol/residue_names.hpp"
#include "seq/unique_names.hpp"

namespace stemloop::data {
namespace {

constexpr size_t kChainsInName = 4;
constexpr int kFewestNucleotides = 2;

struct Outcome {
  std::vector<CollectedEntry> entries;
  std::vector<Skip> skipped;
  std::vector<std::string> warnings;
  std::map<std::string, int> replaced;
};

// A release is SPLIT/component_N/CLUSTER/CHAIN.cif, of which the user may give any part.
void read_rna3db_folders(const InputFile& file, CollectedEntry& collected) {
  const std::filesystem::path cluster =
      std::filesystem::absolute(file.path).lexically_normal().parent_path();
  const std::string component = cluster.parent_path().filename();
  if (!component.starts_with("component_")) return;
  collected.rna3db_cluster = cluster.filename();
  collected.rna3db_component = component;
  collected.rna3db_split = cluster.parent_path().parent_path().filename();
}

bool has_sugar(const RecordResidue& residue) {
  return std::ranges::count(residue.atoms, "C1'", &mol::StructureAtom::name) > 0;
}

// Returns how many nucleotides have the atom that stands for their token.
int summarise(const Record& record, CollectedEntry& collected) {
  int placed = 0;
  for (const RecordChain& chain : record) {
    for (const char letter : std::set(chain.sequence.begin(), chain.sequence.end())) {
      collected.components.insert(mol::standard_code(chain.molecule, letter));
    }
    for (const RecordResidue& residue : chain.residues)
      collected.components.insert(residue.component);
    if (chain.molecule != seq::Molecule::kRna) continue;
    collected.entry.sequences.push_back(chain.sequence);
    for (const RecordResidue& residue : chain.residues) {
      ++collected.observed;
      if (residue.component.size() > 1 || residue.component == "I") ++collected.modified;
      if (has_sugar(residue)) ++placed;
    }
  }
  return placed;
}

class SourceReader {
 public:
  SourceReader(const CollectOptions& options, const mol::Dictionary& dictionary, Spool& spool)
      : options_(options), dictionary_(dictionary), spool_(spool) {}

  // The first of its files that can be read speaks for the source.
  [[nodiscard]] Outcome read(const StructureSource& source) const {
    Outcome outcome;
    const InputFile* used = nullptr;
    for (const InputFile& file : source.files) {
      if (used != nullptr) {
        outcome.skipped.push_back(
            {file.shown, "", cat("same entry as another file: ", used->shown)});
        continue;
      }
      try {
        read_file(source.name, file, outcome);
        used = &file;
      } catch (const InputError& error) {
        outcome.entries.clear();
        outcome.skipped.push_back({file.shown, "", fault_in(file, error)});
        outcome.warnings.push_back(cat("skipped ", error.what()));
      }
    }
    return outcome;
  }

 private:
  void read_file(const std::string& name, const InputFile& file, Outcome& outcome) const {
    const mol::Structure structure =
        states_no_rna(file) ? mol::Structure() : mol::read_structure(file.path);
    const auto groups = group_chains(structure, options_.grouping);
    if (groups.empty()) {
      outcome.skipped.push_back({file.shown, "", "no RNA"});
      return;
    }
    for (const std::string& warning : structure.warnings) {
      outcome.warnings.push_back(cat(file.path.string(), ": ", warning));
    }
    std::set<size_t> grouped;
    for (const std::vector<size_t>& group : groups) {
      grouped.insert(group.begin(), group.end());
      CollectedEntry collected{.file = file.shown, .method = structure.method};
      collected.entry = {.name = name,
                         .resolution = static_cast<float>(structure.resolution.value_or(0)),
                         .release_date = structure.release_date,
                         .file_chains = static_cast<int>(structure.chains.size())};
      read_rna3db_folders(file, collected);
      Record record;
      std::map<std::string, int> replaced;
      std::vector<std::string> ids;
      for (const size_t chain : group) {
        record.push_back(record_chain(structure.chains[chain], dictionary_, replaced));
        ids.push_back(record.back().id);
      }
      collected.chains = join(ids, ",");
      ids.resize(std::min(ids.size(), kChainsInName));
      if (groups.size() > 1) collected.entry.name += "_" + join(ids, "+");
      if (!keep(record, file, std::move(collected), outcome)) continue;
      for (const auto& [code, count] : replaced) outcome.replaced[code] += count;
    }
    std::map<std::string, std::vector<std::string>> others;  // By reason.
    for (size_t index = 0; index < structure.chains.size(); ++index) {
      if (grouped.contains(index)) continue;
      const mol::StructureChain& chain = structure.chains[index];
      const bool rna = chain.molecule == seq::Molecule::kRna;
      others[rna ? "lies in the place of another chain" : "protein or DNA"].push_back(chain.id);
    }
    for (const auto& [reason, ids] : others) {
      outcome.skipped.push_back({file.shown, join(ids, ","), reason});
    }
  }

  bool keep(const Record& record, const InputFile& file, CollectedEntry collected,
            Outcome& outcome) const {
    const std::string objection = summarise(record, collected) < kFewestNucleotides
                                      ? "too few atoms: fewer than two nucleotides have a C1'"
                                      : options_.filter.objection(collected.entry);
    if (!objection.empty()) {
      outcome.skipped.push_back({file.shown, collected.chains, objection});
      return false;
    }
    // Built now, so that what is wrong with it cannot stop a training run later.
    const Example example = build_example(record, dictionary_, /*generation=*/1, file.path);
    collected.entry.tokens = static_cast<int>(example.complex.tokens.size());
    collected.record = spool_.append(pack_record(record));
    outcome.entries.push_back(std::move(collected));
    return true;
  }

  const CollectOptions& options_;
  const mol::Dictionary& dictionary_;
  Spool& spool_;
};

std::string list_counts(const std::map<std::string, int>& counts) {
  std::vector<std::string> words;
  words.reserve(counts.size());
  for (const auto& [what, count] : counts) words.push_back(cat(count, " ", what));
  return join(words);
}

}  // namespace

Collection collect_structures(const std::vector<std::string>& inputs, const CollectOptions& options,
                              const mol::Dictionary& dictionary, Spool& spool) {
  Collection collection;
  const std::vector<StructureSource> sources =
      structure_sources(list_files(inputs), collection.skipped);
  std::vector<Outcome> outcomes(sources.size());
  {
    const SourceReader reader(options, dictionary, spool);
    Progress progress("reading structures", std::ssize(sources));
    parallel_for(std::ssize(sources), options.threads, [&](size_t index) {
      outcomes[index] = reader.read(sources[index]);
      progress.advance();
    });
  }
  seq::UniqueNames names;
  std::map<std::string, int> replaced;
  for (Outcome& outcome : outcomes) {
    for (const std::string& warning : outcome.warnings) log::warn(warning);
    for (const auto& [code, count] : outcome.replaced) replaced[code] += count;
    std::ranges::move(outcome.skipped, std::back_inserter(collection.skipped));
    for (CollectedEntry& collected : outcome.entries) {
      collected.entry.name = names.claim(collected.entry.name);
      collection.entries.push_back(std::move(collected));
    }
  }
  if (collection.entries.empty()) {
    throw InputError(join(inputs), "no usable structure; ",
                     sources.empty() ? "expected files named *.pdb, *.ent or *.cif, perhaps gzipped"
                                     : "left out " + count_reasons(collection.skipped));
  }
  if (!replaced.empty()) {
    log::note(
        "modified residues that the dictionary does not describe were read as their parents: ",
        list_counts(replaced));
  }
  return collection;
}

std::string count_reasons(const std::vector<Skip>& skipped) {
  std::map<std::string, int> counts;
  for (const Skip& skip : skipped) {
    ++counts[cat('(', skip.reason.substr(0, skip.reason.find(": ")), ')')];
  }
  return list_counts(counts);
}

SetIndex index_of(const Collection& collection, const mol::Dictionary& dictionary) {
  SetIndex index;
  std::set<std::string> codes;
  for (const CollectedEntry& collected : collection.entries) {
    index.entries.push_back(collected.entry);
    index.records.push_back({collected.record});
    codes.insert(collected.components.begin(), collected.components.end());
  }
  for (const auto& [sequence, stored] : collection.alignments) {
    index.alignments[sequence] = {stored.extent};
  }
  for (const std::string& code : codes) {
    index.components += mol::component_cif(dictionary.at(code, "the set"));
  }
  return index;
}

}  // namespace stemloop::data
