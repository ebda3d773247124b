#include "data/set_folder.hpp"

#include <algorithm>
#include <fstream>
#include <unordered_set>

#include "core/text.hpp"
#include "data/native_file.hpp"
#include "data/record.hpp"
#include "io/output.hpp"
#include "io/table.hpp"
#include "seq/fasta.hpp"

namespace stemloop::data {
namespace {

namespace fs = std::filesystem;
using std::to_string;

constexpr const char* kIndex = "index.tsv";
constexpr const char* kSkipped = "skipped.tsv";
constexpr const char* kSequences = "sequences.fasta";
constexpr const char* kTargets = "targets.fasta";
constexpr const char* kNatives = "natives";

std::string index_header() {
  return io::tsv_row({"name", "file", "chains", "length", "observed", "modified", "tokens",
                      "cluster", "method", "resolution", "release_date", "alignment",
                      "alignment_depth", "identity", "nearest", "rna3db_split", "rna3db_component",
                      "rna3db_cluster", "sequence"});
}

std::string index_table(const Collection& collection) {
  std::string table = index_header();
  for (const CollectedEntry& collected : collection.entries) {
    const Entry& entry = collected.entry;
    std::vector<std::string> files;
    int64_t depth = 0;
    for (const std::string& sequence : entry.sequences) {
      const auto found = collection.alignments.find(sequence);
      if (found == collection.alignments.end()) continue;
      files.push_back(found->second.file);
      depth = std::max(depth, found->second.depth);
    }
    table +=
        io::tsv_row({entry.name, collected.file, collected.chains, to_string(entry.nucleotides()),
                     to_string(collected.observed), to_string(collected.modified),
                     to_string(entry.tokens), to_string(entry.cluster), collected.method,
                     entry.resolution > 0 ? io::fixed(entry.resolution, 2) : "", entry.release_date,
                     join(files, ","), to_string(depth),
                     collected.nearest.empty() ? "" : io::fixed(collected.identity, 3),
                     collected.nearest, collected.rna3db_split, collected.rna3db_component,
                     collected.rna3db_cluster, join(entry.sequences, ",")});
  }
  return table;
}

std::string skipped_table(std::vector<Skip> skipped) {
  std::ranges::stable_sort(skipped, {}, &Skip::file);
  std::string table = io::tsv_row({"file", "chains", "reason"});
  for (const auto& [file, chains, reason] : skipped) table += io::tsv_row({file, chains, reason});
  return table;
}

// Each is named after the first entry that has it.
std::string distinct_fasta(const Collection& collection) {
  std::string fasta;
  seq::UniqueNames names;
  std::unordered_set<std::string_view> seen;
  for (const CollectedEntry& collected : collection.entries) {
    for (const std::string& sequence : collected.entry.sequences) {
      if (!seen.insert(sequence).second) continue;
      fasta += cat('>', names.claim(collected.entry.name), '\n', sequence, '\n');
    }
  }
  return fasta;
}

fs::path native_path(const fs::path& folder, const std::string& name) {
  return folder / kNatives / (name + ".cif");
}

void write_targets(const fs::path& folder, const Collection& collection, const Spool& spool,
                   const mol::Dictionary& dictionary) {
  std::string fasta;
  for (const CollectedEntry& collected : collection.entries) {
    fasta += cat('>', collected.entry.name, '\n', collected.entry.sequences.at(0), '\n');
  }
  io::write_file(folder / kTargets, fasta);
  for (const CollectedEntry& collected : collection.entries) {
    const Record record = unpack_record({spool.read(collected.record), collected.file});
    Example example = build_example(record, dictionary, /*generation=*/1, collected.file);
    example.name = collected.entry.name;
    io::write_file(native_path(folder, example.name), native_cif(example));
  }
}

// Natives of an earlier selection would be scored along with the new ones.
void remove_targets(const fs::path& folder) {
  if (!fs::exists(folder / kTargets) || !fs::exists(folder / kNatives)) return;
  for (const seq::FastaRecord& record : seq::read_fasta(folder / kTargets)) {
    fs::remove(native_path(folder, record.file_name));
  }
  fs::remove(folder / kTargets);
  std::error_code has_other_files;
  fs::remove(folder / kNatives, has_other_files);
}

}  // namespace

SetFolder::SetFolder(const std::string& path) : path_(path) {
  if (path.empty() || path == "-") throw UsageError("--output must name a folder");
  std::error_code fault;
  created_ = fs::create_directories(path_, fault);
  if (fault) throw InputError(path, "cannot create the folder: ", fault.message());
  // The index is written first, so it also marks what an interrupted run has left.
  std::string header;
  std::getline(std::ifstream(path_ / kIndex), header);
  if (is_set(path_) || header + '\n' == index_header()) return;
  for (const char* name : {kIndex, kSkipped, kSequences, kTargets, kNatives}) {
    if (!fs::exists(path_ / name)) continue;
    throw InputError(path, "is not a set, and its ", name, " could be lost; choose another folder");
  }
}

SetFolder::~SetFolder() {
  std::error_code not_empty;
  if (created_) fs::remove(path_, not_empty);
}

void SetFolder::write(const Collection& collection, const Spool& spool,
                      const mol::Dictionary& dictionary, bool targets) const {
  io::Output set(path_ / kSetFileName);
  write_set_file(index_of(collection, dictionary), spool,
                 [&](std::string_view bytes) { set.write(bytes); });
  remove_targets(path_);
  fs::remove(path_ / kSetFileName);
  io::write_file(path_ / kIndex, index_table(collection));
  io::write_file(path_ / kSkipped, skipped_table(collection.skipped));
  io::write_file(path_ / kSequences, distinct_fasta(collection));
  if (targets) write_targets(path_, collection, spool, dictionary);
  set.commit();
}

}  // namespace stemloop::data
