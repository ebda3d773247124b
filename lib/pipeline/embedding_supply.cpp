#include "pipeline/embedding_supply.hpp"

#include <filesystem>
#include <utility>

#include "core/log.hpp"
#include "seq/sequence.hpp"
#include "weights/registry.hpp"

namespace stemloop::pipeline {
namespace {

bool is_fused(const weights::FoldModel& model) { return model.architecture.lm_width > 0; }

std::string with_hash(const std::string& name, const std::string& hash) {
  return cat(name, " (", hash.substr(0, 8), ")");
}

}  // namespace

EmbeddingSupply::EmbeddingSupply(const PredictOptions& options, weights::FoldModel model,
                                 ops::Runtime runtime)
    : model_(std::move(model)),
      runtime_(runtime),
      folder_("features/"),
      index_(is_fused(model_) ? options.features : std::vector<std::string>{},
             kEmbeddingExtension) {
  if (!options.features.empty() && std::filesystem::is_directory(options.features.front())) {
    folder_ = options.features.front();
  }
  const bool named = !options.language_model.empty();
  if (is_fused(model_)) {
    if (named) language_file_ = open_language_model(options.language_model);
  } else if (named || !list_features(options.features, kEmbeddingExtension).empty()) {
    log::warn(model_.name, " is not fused with a language model, so embeddings are not used");
  }
}

std::vector<std::optional<seq::Embedding>> EmbeddingSupply::for_target(const Target& target) {
  std::vector<std::optional<seq::Embedding>> embeddings;
  for (const seq::Entity& entity : target.job.entities) {
    const bool needed = is_fused(model_) && entity.molecule == seq::Molecule::kRna;
    embeddings.push_back(needed ? std::optional(for_chain(target, entity)) : std::nullopt);
  }
  return embeddings;
}

seq::Embedding EmbeddingSupply::for_chain(const Target& target, const seq::Entity& entity) {
  const std::vector<FeatureFile> files = index_.for_sequence(entity.sequence);
  for (const FeatureFile& file : files) {
    if (file.value("model_hash") == model_.language_model_hash)
      return seq::read_embedding(file.path);
  }
  if (!files.empty()) {
    const FeatureFile& file = files.front();
    throw InputError(file.path, "was made by the language model ",
                     with_hash(file.value("model"), file.value("model_hash")), ", but ",
                     model_.name, " needs ",
                     with_hash(model_.language_model, model_.language_model_hash), "; run `",
                     embed_command(target), "`");
  }
  if (const FeatureFile* file = index_.named(target.name);
      file != nullptr && target.job.entities.size() == 1) {
    log::warn(file->path, ": not used, because it is for another sequence: ",
              seq::first_difference(file->value("sequence"), entity.sequence));
  }
  try {
    if (!language_file_) language_file_ = open_language_model(model_.language_model);
  } catch (const Error& error) {
    throw InputError(target.place_of(entity), "there is no embedding, and ", model_.language_model,
                     " is not at hand to compute it (", error.what(),
                     "); pass its file with --lm, ", "or run `", embed_command(target),
                     "` and pass --features ", folder_);
  }
  if (!embedder_) {
    log::note("computing missing embeddings with ", model_.language_model);
    embedder_.emplace(*language_file_, runtime_);
  }
  return std::move(embedder_->embed({entity.sequence}).front());
}

io::Safetensors EmbeddingSupply::open_language_model(const std::string& path_or_name) const {
  io::Safetensors file(weights::find_model(weights::Family::kLanguage, path_or_name));
  const weights::LanguageModel found = weights::describe_language_model(file);
  if (found.hash != model_.language_model_hash) {
    throw InputError(file.path(), "is ", with_hash(found.name, found.hash), ", but ", model_.name,
                     " was trained with ",
                     with_hash(model_.language_model, model_.language_model_hash));
  }
  return file;
}

std::string EmbeddingSupply::embed_command(const Target& target) const {
  const std::string& input = target.job.file;
  const bool is_fasta = std::filesystem::exists(input) && input.find(".json") == std::string::npos;
  return cat("rna-embed --model ", language_file_ ? language_file_->path() : model_.language_model,
             " ", is_fasta ? input : "CHAINS.fa", " -o ", folder_);
}

}  // namespace stemloop::pipeline
