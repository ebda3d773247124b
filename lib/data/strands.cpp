#include "data/strands.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "data/disjoint_sets.hpp"
#include "mol/residue_names.hpp"

namespace stemloop::data {
namespace {

constexpr float kLongestHydrogenBond = 3.4F;  // Angstroms.
constexpr float kClosestSugars = 8;           // Angstroms between C1's; stacked bases are nearer.
constexpr size_t kShortestHelix = 4;          // A codon's three pairs shape neither of its RNAs.
constexpr double kDependentShare = 0.25;      // Of a chain's paired bases, paired to the partner.

struct EdgeAtom {
  char base;
  const char* name;
  bool donor;
};
// The imino bonds of Watson-Crick, wobble and Hoogsteen pairs and of G quartets.
constexpr std::array<EdgeAtom, 8> kEdgeAtoms{{{'G', "N1", true},
                                              {'U', "N3", true},
                                              {'T', "N3", true},
                                              {'A', "N1", false},
                                              {'A', "N7", false},
                                              {'C', "N3", false},
                                              {'G', "O6", false},
                                              {'U', "O2", false}}};

struct Site {
  mol::Point position, sugar;
  size_t chain;
  const mol::StructureResidue* residue;
  bool donor;
};

std::vector<Site> pairing_sites(const mol::Structure& structure) {
  std::vector<Site> sites;
  for (size_t chain = 0; chain < structure.chains.size(); ++chain) {
    if (!mol::is_nucleic(structure.chains[chain].molecule)) continue;
    for (const mol::StructureResidue& residue : structure.chains[chain].residues) {
      const mol::StructureAtom* sugar = residue.find("C1'");
      for (const auto& [base, name, donor] : kEdgeAtoms) {
        const mol::StructureAtom* atom = base == residue.parent ? residue.find(name) : nullptr;
        if (atom == nullptr || sugar == nullptr) continue;
        sites.push_back({atom->position, sugar->position, chain, &residue, donor});
      }
    }
  }
  return sites;
}

void join_paired_strands(const mol::Structure& structure, DisjointSets& groups) {
  using Bases = std::set<const mol::StructureResidue*>;
  std::vector<Site> sites = pairing_sites(structure);
  std::ranges::sort(sites, {}, [](const Site& site) { return site.position[0]; });
  std::vector<Bases> paired(structure.chains.size());
  std::map<std::pair<size_t, size_t>, Bases> paired_across;  // By chain and partner.
  for (auto one = sites.begin(); one != sites.end(); ++one) {
    const float reach = one->position[0] + kLongestHydrogenBond;
    for (auto other = one + 1; other != sites.end() && other->position[0] < reach; ++other) {
      if (one->donor == other->donor ||
          mol::distance(one->position, other->position) > kLongestHydrogenBond ||
          mol::distance(one->sugar, other->sugar) < kClosestSugars) {
        continue;
      }
      for (const auto& [site, partner] : {std::pair(one, other), {other, one}}) {
        paired[site->chain].insert(site->residue);
        paired_across[{site->chain, partner->chain}].insert(site->residue);
      }
    }
  }
  for (const auto& [chains, bases] : paired_across) {
    const double share =
        static_cast<double>(bases.size()) / static_cast<double>(paired[chains.first].size());
    if (bases.size() >= kShortestHelix && share >= kDependentShare) {
      groups.union_set(chains.first, chains.second);
    }
  }
}

}  // namespace

std::vector<std::vector<size_t>> group_chains(const mol::Structure& structure, Grouping grouping) {
  const size_t count = structure.chains.size();
  DisjointSets sets(count);
  if (grouping == Grouping::kPaired && count > 1) join_paired_strands(structure, sets);
  for (size_t chain = 1; grouping == Grouping::kFile && chain < count; ++chain) {
    sets.union_set(chain - 1, chain);
  }
  std::vector<std::vector<size_t>> groups = members_of(sets, count);
  std::erase_if(groups, [&](const std::vector<size_t>& group) {
    return std::ranges::none_of(group, [&](size_t chain) {
      return structure.chains[chain].molecule == seq::Molecule::kRna;
    });
  });
  return groups;
}

}  // namespace stemloop::data
