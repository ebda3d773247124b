#include "pipeline/alignment_supply.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "core/log.hpp"
#include "seq/alignment_file.hpp"
#include "seq/alignment_reader.hpp"
#include "seq/sequence.hpp"

namespace stemloop::pipeline {
namespace {

using seq::Alignment;
using seq::Molecule;

constexpr size_t kShortChain = 4;  // Protenix gives chains up to this no alignment.

// Unlike a damaged alignment, this is what --msa optional excuses.
class MissingAlignment : public InputError {
 public:
  using InputError::InputError;
};

Alignment read_source(const seq::AlignmentSource& source, const seq::Entity& entity) {
  if (source.text.empty() && !std::filesystem::exists(source.path)) {
    throw MissingAlignment(source.path, "no such alignment file (paths start at the job's folder)");
  }
  if (!source.text.empty() || !source.path.ends_with(seq::kAlignmentExtension)) {
    return seq::read_alignment(source, {entity.molecule, entity.sequence});
  }
  Alignment alignment = seq::read_alignment_file(source.path);
  if (alignment.query != entity.sequence) {
    throw seq::WrongQuery(source.path, alignment.query, entity.sequence);
  }
  return alignment;
}

// Paired rows go first, as with Protenix's msa_pair_as_unpair.
Alignment from_job(const seq::Entity& entity) {
  if (!entity.paired_alignment) return read_source(entity.alignment.value(), entity);
  Alignment alignment = read_source(*entity.paired_alignment, entity);
  if (entity.alignment) {
    seq::append_rows(alignment, read_source(*entity.alignment, entity),
                     seq::AlignmentOptions().max_depth);
  }
  return alignment;
}

void warn_of_unpaired_rows(const seq::Job& job) {
  std::set<std::string> paired;
  for (const seq::Entity& entity : job.entities) {
    if (entity.paired_alignment) paired.insert(entity.sequence);
  }
  if (paired.size() < 2) return;
  log::warn(
      job.file, ": ", job.name, ": rows are not paired by species across chains; each paired ",
      "alignment joins its chain's unpaired rows, so protein interfaces may be less accurate");
}

}  // namespace

AlignmentSupply::AlignmentSupply(const PredictOptions& options, weights::FoldModel model)
    : mode_(options.msa),
      model_(std::move(model)),
      index_(mode_ == "off" ? std::vector<std::string>{} : options.features,
             seq::kAlignmentExtension) {
  for (const Molecule molecule : {Molecule::kRna, Molecule::kProtein}) {
    if (index_.has("molecule", seq::name_of(molecule))) supplied_.insert(molecule);
  }
}

std::vector<std::optional<Alignment>> AlignmentSupply::for_target(const Target& target) {
  const std::vector<seq::Entity>& entities = target.job.entities;
  std::vector<std::optional<Alignment>> alignments(entities.size());
  if (mode_ == "off") return alignments;
  for (size_t i = 0; i < entities.size(); ++i) {
    const auto excuse_or_fail = [&](const InputError& error) {
      if (mode_ != "optional") {
        throw Error(error.what(), "; or pass --msa optional to predict without it");
      }
      log::warn(error.what(), "; predicting without it");
    };
    try {
      alignments[i] = find(target, entities[i]);
    } catch (const MissingAlignment& error) {
      excuse_or_fail(error);
    } catch (const seq::WrongQuery& error) {
      excuse_or_fail(error);
    }
    if (alignments[i] && !is_usable(target, entities[i])) alignments[i].reset();
  }
  warn_of_unpaired_rows(target.job);
  return alignments;
}

std::optional<Alignment> AlignmentSupply::find(const Target& target,
                                               const seq::Entity& entity) const {
  const bool given = entity.alignment || entity.paired_alignment;
  if (!given && !entity.declines_alignment) return from_features(target, entity);
  for (const FeatureFile& file : index_.for_sequence(entity.sequence)) {
    log::warn(target.place_of(entity), ": not using ", file.path, ", because the job gives ",
              given ? "its own" : "an empty", " alignment");
  }
  return given ? std::optional(from_job(entity)) : std::nullopt;
}

std::optional<Alignment> AlignmentSupply::from_features(const Target& target,
                                                        const seq::Entity& entity) const {
  if (!supplied_.contains(entity.molecule)) return std::nullopt;
  std::vector<FeatureFile> files = index_.for_sequence(entity.sequence);
  std::erase_if(files, [&](const FeatureFile& file) {
    return file.value("molecule") != seq::name_of(entity.molecule);
  });
  const FeatureFile* namesake = index_.named(target.name);
  if (files.empty()) {
    if (entity.sequence.size() <= kShortChain) return std::nullopt;
    if (namesake != nullptr && target.job.entities.size() == 1) {
      throw seq::WrongQuery(namesake->path, namesake->value("sequence"), entity.sequence);
    }
    throw MissingAlignment(target.place_of(entity), "--features has alignments, but none of this ",
                           "sequence; add one with rna-msa-prep");
  }
  if (namesake != nullptr && std::ranges::count(files, namesake->path, &FeatureFile::path) > 0) {
    return seq::read_alignment_file(namesake->path);
  }
  for (const FeatureFile& file : files) {
    if (file.value("hash") == files.front().value("hash")) continue;
    throw InputError(target.place_of(entity), files.front().path, " and ", file.path,
                     " are different alignments of this sequence; remove one, or call the one to ",
                     "use ", target.name, seq::kAlignmentExtension);
  }
  return seq::read_alignment_file(files.front().path);
}

bool AlignmentSupply::is_usable(const Target& target, const seq::Entity& entity) {
  if (entity.sequence.size() <= kShortChain) {
    log::warn(target.place_of(entity), ": leaving out the alignment, as Protenix does for chains ",
              "of up to ", kShortChain, " residues");
    return false;
  }
  const bool trained = entity.molecule == Molecule::kRna ? model_.uses_rna_alignments
                                                         : model_.architecture.msa_blocks > 0;
  if (trained || mode_ == "force") return true;
  if (warned_.insert(entity.molecule).second) {
    log::warn(model_.name, " was not trained with ", seq::name_of(entity.molecule),
              " alignments, so it leaves them out; --msa force uses them anyway");
  }
  return false;
}

}  // namespace stemloop::pipeline
