#include "pipeline/fold_embeddings.hpp"

#include <algorithm>
#include <optional>

#include "core/hash.hpp"
#include "core/log.hpp"
#include "core/progress.hpp"
#include "lm/embedder.hpp"
#include "pipeline/feature_index.hpp"

namespace stemloop::pipeline {
namespace {

// Neighbours in a batch change the rounding, so groups are fixed and are redone whole.
constexpr size_t kGroup = 32;

std::optional<std::string> find_supplied(const FeatureIndex& index, const std::string& sequence,
                                         const weights::LanguageModel& model) {
  const std::vector<FeatureFile> files = index.for_sequence(sequence);
  for (const FeatureFile& file : files) {
    if (file.value("model_hash") == model.hash) return file.path;
  }
  if (files.empty()) return std::nullopt;
  throw InputError(files.front().path, "was made by ", files.front().value("model"),
                   ", but this run fuses ", model.name, " (", model.hash.substr(0, 8),
                   "); name the former with --lm, or run rna-embed again");
}

std::string cache_path(const std::string& cache, const std::string& sequence,
                       const weights::LanguageModel& model) {
  Hasher hasher;
  hasher.add(cat(model.hash, " ", sequence));
  return cat(cache, "/", hasher.hex(), kEmbeddingExtension);
}

// A node that lost power can leave a short file.
bool is_whole(const std::string& path) {
  try {
    return !seq::read_embedding(path).rows.empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace

EmbeddingFiles gather_embeddings(const std::set<std::string>& sequences,
                                 const io::Safetensors& language_model,
                                 const std::vector<std::string>& features, const std::string& cache,
                                 const train::Processes& processes) {
  const weights::LanguageModel model = weights::describe_language_model(language_model);
  const FeatureIndex index(features, kEmbeddingExtension);
  EmbeddingFiles files;
  std::vector<std::vector<std::string>> groups;
  for (const std::string& sequence : sequences) {
    const std::optional<std::string> supplied = find_supplied(index, sequence, model);
    files[sequence] = supplied.value_or(cache_path(cache, sequence, model));
    if (supplied) continue;
    if (groups.empty() || groups.back().size() == kGroup) groups.emplace_back();
    groups.back().push_back(sequence);
  }

  std::optional<lm::Embedder> embedder;
  Progress progress("embeddings", std::ssize(groups));
  for (size_t group = processes.rank(); group < groups.size(); group += processes.count()) {
    const auto is_kept = [&](const std::string& s) { return is_whole(files[s]); };
    if (!std::ranges::all_of(groups[group], is_kept)) {
      if (!embedder) {
        log::note("computing embeddings with ", model.name, " into ", cache);
        embedder.emplace(language_model, processes.runtime());
      }
      for (const seq::Embedding& embedding : embedder->embed(groups[group])) {
        seq::write_embedding(files[embedding.sequence], embedding, processes.runtime().precision());
      }
    }
    progress.advance(processes.count());
  }
  processes.wait_for_all();
  return files;
}

}  // namespace stemloop::pipeline
