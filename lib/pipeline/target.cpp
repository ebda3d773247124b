#include "pipeline/target.hpp"

#include <utility>

#include "core/error.hpp"
#include "pipeline/status_table.hpp"
#include "seq/alignment_reader.hpp"
#include "seq/unique_names.hpp"

namespace stemloop::pipeline {

std::string Target::place_of(const seq::Entity& entity) const {
  return cat(job.file, ": ", job.name, ", chain ", entity.chain_ids.front());
}

std::vector<Target> read_targets(const std::vector<std::string>& inputs) {
  seq::UniqueNames names;
  names.claim(kStatusFile);
  std::vector<Target> targets;
  for (const std::string& input : inputs) {
    try {
      if (seq::is_named_like_alignment(input)) {
        throw InputError(input, "an alignment is not a target; give its query in a FASTA file, ",
                         "and pass the output of rna-msa-prep with --features");
      }
      for (seq::BatchEntry& entry : seq::read_batch(input)) {
        targets.push_back({names.claim(entry.job.name), std::move(entry.job), entry.fault});
      }
    } catch (const InputError& error) {
      if (inputs.size() == 1) throw;
      const std::string stem = seq::file_stem(input);
      targets.push_back({names.claim(stem), {.name = stem, .file = input}, error.what()});
    }
  }
  return targets;
}

}  // namespace stemloop::pipeline
