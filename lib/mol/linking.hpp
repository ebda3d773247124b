// The chemistry of a job: which components it has, how they are bonded and which atoms that costs.
#pragma once

#include <array>
#include <compare>
#include <vector>

#include "mol/complex.hpp"
#include "mol/dictionary.hpp"

namespace stemloop::mol {

struct LinkedResidue {
  const Component* component = nullptr;
  int chain = 0;
  int number = 1;
  seq::Molecule molecule = seq::Molecule::kLigand;  // The component's; kLigand in a ligand's chain.
  std::vector<bool> kept;                           // [component atoms]
};

struct LinkEnd {
  int residue = 0;
  int atom = 0;  // In its component.

  auto operator<=>(const LinkEnd&) const = default;
};

struct Link {
  std::array<LinkEnd, 2> ends;
  bool declared = false;  // By the job, as opposed to a backbone's.
};

struct LinkedJob {
  std::vector<Chain> chains;
  std::vector<LinkedResidue> residues;
  std::vector<Link> links;
};

// The result points into the dictionary.
LinkedJob link_job(const seq::Job& job, const Dictionary& dictionary);

}  // namespace stemloop::mol
