#include "data/strands.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <set>

#include "data/disjoint_sets.hpp"
#include "mol/residue_names.hpp"

namespace stemloop::data {
namespace {

constexpr float kLongestHydrogenBond = 3.4F;  // Angstroms.
constexpr float kClosestSugars = 8;           // Angstroms between C1's; stacked bases are nearer.
constexpr float kSamePlace = 3;               // Angstroms between C1's.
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

// Calls visit(one, other) for each pair of sites within a hydrogen bond's length, in both orders.
template <typename Visit>
void visit_contacts(std::vector<Site> sites, const Visit& visit) {
  std::ranges::sort(sites, {}, [](const Site& site) { return site.position[0]; });
  for (auto one = sites.begin(); one != sites.end(); ++one) {
    const float reach = one->position[0] + kLongestHydrogenBond;
    for (auto other = one + 1; other != sites.end() && other->position[0] < reach; ++other) {
      if (mol::distance(one->position, other->position) > kLongestHydrogenBond) continue;
      visit(*one, *other);
      visit(*other, *one);
    }
  }
}

using Bases = std::set<const mol::StructureResidue*>;
using BasesByChains = std::map<std::pair<size_t, size_t>, Bases>;  // A base's chain, then another.

// Chains that lie in the place of a longer or earlier one: a second state, at partial occupancy.
std::set<size_t> alternative_chains(const mol::Structure& structure,
                                    const std::vector<Site>& sites) {
  const auto rank = [&](const Site& site) {
    return std::pair(-std::ssize(structure.chains[site.chain].residues), site.chain);
  };
  BasesByChains overlaps;
  visit_contacts(sites, [&](const Site& site, const Site& other) {
    if (rank(site) > rank(other) && mol::distance(site.sugar, other.sugar) < kSamePlace) {
      overlaps[{site.chain, other.chain}].insert(site.residue);
    }
  });
  std::set<size_t> alternatives;
  for (const auto& [chains, bases] : overlaps) {
    if (bases.size() >= kShortestHelix) alternatives.insert(chains.first);
  }
  return alternatives;
}

void join_paired_strands(const std::vector<Site>& sites, DisjointSets& groups) {
  std::map<size_t, Bases> paired;
  BasesByChains paired_across;
  visit_contacts(sites, [&](const Site& site, const Site& other) {
    if (site.donor == other.donor || mol::distance(site.sugar, other.sugar) < kClosestSugars)
      return;
    paired[site.chain].insert(site.residue);
    paired_across[{site.chain, other.chain}].insert(site.residue);
  });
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
  std::vector<Site> sites;
  if (grouping != Grouping::kSingle && count > 1) sites = pairing_sites(structure);
  const std::set<size_t> alternatives = alternative_chains(structure, sites);
  std::erase_if(sites, [&](const Site& site) { return alternatives.contains(site.chain); });
  if (grouping == Grouping::kPaired) join_paired_strands(sites, sets);
  std::optional<size_t> first;
  for (size_t chain = 0; grouping == Grouping::kFile && chain < count; ++chain) {
    if (alternatives.contains(chain)) continue;
    first = first.value_or(chain);
    sets.union_set(*first, chain);
  }
  std::vector<std::vector<size_t>> groups = members_of(sets, count);
  std::erase_if(groups, [&](const std::vector<size_t>& group) {
    return std::ranges::none_of(group, [&](size_t chain) {
      return structure.chains[chain].molecule == seq::Molecule::kRna &&
             !alternatives.contains(chain);
    });
  });
  return groups;
}

}  // namespace stemloop::data
