// Which chains of a model stand for which chains of the native.
#pragma once

#include <vector>

#include "score/pairing.hpp"
#include "score/tm_score.hpp"

namespace stemloop::score {

// Each side is one chain, or several read as one where the other file has joined the strands.
struct ChainMatch {
  std::vector<int> model_chains, native_chains;
  Pairing pairing;  // Indices run on through the chains.
};

std::vector<ChainMatch> match_chains(const Trace& model, const Trace& native);

struct PairedPoints {
  std::vector<Point> model, native;
  int native_length = 0;  // Of the chains in play, unpaired residues included.
};

PairedPoints gather_points(const std::vector<ChainMatch>& matches, const Trace& model,
                           const Trace& native);

// The residues of these chains, one after another.
std::vector<TraceResidue> join_chains(const Trace& trace, const std::vector<int>& chains);

}  // namespace stemloop::score
