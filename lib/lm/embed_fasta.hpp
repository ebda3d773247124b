#pragma once

#include <string>

#include "lm/embedder.hpp"
#include "seq/fasta.hpp"

namespace stemloop::lm {

// Writes NAME.emb for each record, and embeddings.tsv, holding only some of the records at a time.
// If any record was bad it throws, after finishing the others.
void embed_fasta(seq::FastaReader& fasta, const Embedder& embedder, const std::string& precision,
                 const std::string& folder);

}  // namespace stemloop::lm
