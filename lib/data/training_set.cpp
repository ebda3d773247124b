#include "data/training_set.hpp"

#include "core/log.hpp"
#include "data/collection.hpp"
#include "data/packed_alignment.hpp"
#include "data/record.hpp"
#include "data/selection.hpp"
#include "mol/dictionary.hpp"

namespace stemloop::data {
namespace {

namespace fs = std::filesystem;

SetFile open_set(const std::string& path, const std::vector<std::string>& component_files,
                 int threads) {
  if (is_set(path) || fs::path(path).filename() == kSetFileName) {
    const std::string file = is_set(path) ? (fs::path(path) / kSetFileName).string() : path;
    return {io::MappedFile(file), file};
  }
  const mol::Dictionary dictionary(component_files);
  Spool blocks(fs::temp_directory_path());
  Collection collection = collect_structures({path}, {.threads = threads}, dictionary, blocks);
  if (!collection.skipped.empty())
    log::note(path, ": left out ", count_reasons(collection.skipped));
  assign_clusters(collection, {}, threads);
  Spool whole(fs::temp_directory_path());
  write_set_file(index_of(collection, dictionary), blocks,
                 [&](std::string_view bytes) { whole.append(bytes); });
  return {whole.map(), path};
}

}  // namespace

int Entry::nucleotides() const {
  size_t count = 0;
  for (const std::string& sequence : sequences) count += sequence.size();
  return static_cast<int>(count);
}

struct TrainingSet::State {
  explicit State(SetFile opened)
      : file(std::move(opened)),
        dictionary(mol::Dictionary().with_components(file.index().components, file.path())) {}

  SetFile file;
  mol::Dictionary dictionary;
};

TrainingSet::TrainingSet(const std::string& path, const std::vector<std::string>& component_files,
                         int threads)
    : state_(std::make_shared<State>(open_set(path, component_files, threads))) {}

const std::vector<Entry>& TrainingSet::entries() const { return state_->file.index().entries; }

Example TrainingSet::example(size_t index, int generation) const {
  const SetFile& file = state_->file;
  const Entry& entry = entries().at(index);
  const Record record = unpack_record(file.read(file.index().records[index]));
  std::vector<std::string> sequences;
  for (const RecordChain& chain : record) {
    if (chain.molecule == seq::Molecule::kRna) sequences.push_back(chain.sequence);
  }
  if (sequences != entry.sequences) throw DamagedSet(file.path());
  Example example = build_example(record, state_->dictionary, generation, file.path());
  example.name = entry.name;
  example.resolution = entry.resolution;
  return example;
}

bool TrainingSet::has_alignment(const std::string& sequence) const {
  return state_->file.index().alignments.contains(sequence);
}

std::optional<seq::Alignment> TrainingSet::alignment(const std::string& sequence) const {
  if (!has_alignment(sequence)) return std::nullopt;
  const SetFile& file = state_->file;
  return unpack_alignment(file.read(file.index().alignments.at(sequence)), sequence);
}

const std::string& TrainingSet::hash() const { return state_->file.hash(); }

}  // namespace stemloop::data
