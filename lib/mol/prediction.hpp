// What the network says about one complex, in plain arrays.
#pragma once

#include <vector>

#include "mol/complex.hpp"

namespace stemloop::mol {

// Protenix's summary scores. Matrices are [chains, chains], row-major.
struct Summary {
  float plddt = 0;  // 0-100
  float gpde = 0, ptm = 0, iptm = 0, ranking_score = 0;
  bool has_clash = false;
  std::vector<float> chain_plddt, chain_pair_plddt;  // 0-1, as Protenix reports them.
  std::vector<float> chain_gpde, chain_ptm, chain_iptm;
  std::vector<float> chain_pair_gpde, chain_pair_iptm, chain_pair_iptm_global;
};

struct Sample {
  std::vector<Point> positions;   // [atoms]
  std::vector<float> atom_plddt;  // [atoms], 0-1
  std::vector<float> pae, pde;    // [tokens, tokens], angstroms
  Summary summary;
};

struct Prediction {
  std::vector<Sample> samples;       // In the order drawn, not ranked.
  std::vector<float> contact_probs;  // [tokens, tokens]
};

}  // namespace stemloop::mol
