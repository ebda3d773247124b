#include "pipeline/fold_inputs.hpp"

#include <algorithm>
#include <deque>
#include <utility>

namespace stemloop::pipeline {

data::Example FoldInputs::example(size_t index) const {
  return set.example(index, architecture.generation);
}

fold::Features FoldInputs::featurize(const mol::Complex& complex, const fold::Draws& draws) const {
  const size_t entities = std::ranges::max(complex.chains, {}, &mol::Chain::entity).entity + 1;
  std::deque<seq::Embedding> embedded;
  std::deque<seq::Alignment> aligned;
  std::vector<const seq::Embedding*> embedding_of(entities);
  std::vector<const seq::Alignment*> alignment_of(entities);
  for (const mol::Chain& chain : complex.chains) {
    if (chain.molecule != seq::Molecule::kRna || chain.copy > 0) continue;
    if (architecture.lm_width > 0) {
      embedding_of[chain.entity] =
          &embedded.emplace_back(seq::read_embedding(embeddings->at(chain.sequence)));
    }
    if (!uses_alignments) continue;
    if (std::optional<seq::Alignment> alignment = set.alignment(chain.sequence)) {
      alignment_of[chain.entity] = &aligned.emplace_back(std::move(*alignment));
    }
  }
  return fold::featurize(complex, mol::align_tokens(complex, alignment_of, architecture.generation),
                         embedding_of, architecture.lm_width, draws);
}

}  // namespace stemloop::pipeline
