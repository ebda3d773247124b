// The croppers and the selection that example.hpp declares.
#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>

#include "data/example.hpp"

namespace stemloop::data {
namespace {

constexpr int kCropAttempts = 20;  // At finding a stretch with any coordinates.

bool is_resolved(const Example& example, int token) {
  return example.resolved[example.complex.tokens[token].centre_atom] != 0;
}

// AlphaFold-Multimer Algorithm 1: one stretch from each chain, in random order, sharing the budget.
std::vector<int> draw_stretches(const std::vector<std::vector<int>>& chains, int64_t unvisited,
                                int64_t budget, Random& random) {
  std::vector<int> crop;
  for (const int64_t index : random.permutation(std::ssize(chains))) {
    const std::vector<int>& chain = chains[index];
    unvisited -= std::ssize(chain);
    const int64_t most = std::min(budget, std::ssize(chain));
    const int64_t least = std::clamp<int64_t>(budget - unvisited, 0, most);
    const int64_t length = least + random.below(most - least + 1);
    const auto start = chain.begin() + random.below(std::ssize(chain) - length + 1);
    crop.insert(crop.end(), start, start + length);
    budget -= length;
  }
  std::ranges::sort(crop);
  return crop;
}

std::vector<mol::IndexPair> remap(const std::vector<mol::IndexPair>& pairs,
                                  const std::vector<int>& new_index) {
  std::vector<mol::IndexPair> kept;
  for (const auto& [first, second] : pairs) {
    if (new_index[first] >= 0 && new_index[second] >= 0) {
      kept.push_back({new_index[first], new_index[second]});
    }
  }
  return kept;
}

// For a residue that has lost some of its one-atom tokens.
void recentre(const mol::Residue& residue, std::vector<mol::Atom>& all_atoms) {
  const auto atoms = std::span(all_atoms).subspan(residue.first_atom, residue.atom_count);
  const auto placed = std::ranges::count(atoms, true, &mol::Atom::has_reference);
  for (int axis = 0; axis < 3; ++axis) {
    float sum = 0;
    for (const mol::Atom& atom : atoms) sum += atom.reference[axis];
    for (mol::Atom& atom : atoms) {
      if (atom.has_reference) atom.reference[axis] -= sum / static_cast<float>(placed);
    }
  }
}

}  // namespace

std::vector<int> contiguous_crop(const Example& example, int size, Random& random) {
  const mol::Complex& complex = example.complex;
  std::vector<std::vector<int>> chains(complex.chains.size());
  for (int token = 0; token < std::ssize(complex.tokens); ++token) {
    chains[complex.residues[complex.tokens[token].residue].chain].push_back(token);
  }
  std::vector<int> crop;
  for (int attempt = 0; attempt < kCropAttempts; ++attempt) {
    crop = draw_stretches(chains, std::ssize(complex.tokens), size, random);
    if (std::ranges::any_of(crop, [&](int token) { return is_resolved(example, token); })) break;
  }
  return crop;
}

std::vector<int> spatial_crop(const Example& example, int size, Random& random) {
  const std::vector<mol::Token>& tokens = example.complex.tokens;
  std::vector<int> crop(tokens.size());
  std::vector<int> candidates;
  std::iota(crop.begin(), crop.end(), 0);
  std::ranges::copy_if(crop, std::back_inserter(candidates),
                       [&](int token) { return is_resolved(example, token); });
  if (candidates.empty() || size >= std::ssize(crop)) return contiguous_crop(example, size, random);
  const int centre = candidates[random.below(std::ssize(candidates))];
  const auto position = [&](int token) { return example.positions[tokens[token].centre_atom]; };
  // Tokens without coordinates come last, the nearest in sequence first.
  const auto remoteness = [&](int token) {
    const float distance = is_resolved(example, token)
                               ? mol::distance(position(token), position(centre))
                               : std::numeric_limits<float>::infinity();
    return std::tuple(distance, std::abs(token - centre), token);
  };
  std::ranges::nth_element(crop, crop.begin() + size, {}, remoteness);
  crop.resize(size);
  std::ranges::sort(crop);
  return crop;
}

Example select_tokens(const Example& example, const std::vector<int>& tokens) {
  const mol::Complex& whole = example.complex;
  Example selected;
  selected.name = example.name;
  selected.resolution = example.resolution;
  mol::Complex& part = selected.complex;
  part.chains = whole.chains;
  size_t atom_count = 0;
  for (const int token : tokens) atom_count += whole.tokens.at(token).atom_count;
  part.atoms.reserve(atom_count);

  std::vector<int> new_token(whole.tokens.size(), -1);
  std::vector<int> new_atom(whole.atoms.size(), -1);
  std::vector<int> old_residue;
  for (const int index : tokens) {
    const mol::Token& token = whole.tokens[index];
    if (old_residue.empty() || old_residue.back() != token.residue) {
      old_residue.push_back(token.residue);
      part.residues.push_back(whole.residues[token.residue]);
      part.residues.back().first_atom = static_cast<int>(part.atoms.size());
      part.residues.back().atom_count = 0;
    }
    part.residues.back().atom_count += token.atom_count;
    new_token[index] = static_cast<int>(part.tokens.size());
    part.tokens.emplace_back(token).residue = static_cast<int>(part.residues.size()) - 1;
    for (int atom = token.first_atom; atom < token.first_atom + token.atom_count; ++atom) {
      new_atom[atom] = static_cast<int>(part.atoms.size());
      part.atoms.emplace_back(whole.atoms[atom]).token = new_token[index];
      selected.positions.push_back(example.positions[atom]);
      selected.resolved.push_back(example.resolved[atom]);
    }
  }

  for (mol::Token& token : part.tokens) {
    token.first_atom = new_atom[token.first_atom];
    token.centre_atom = new_atom[token.centre_atom];
    token.distogram_atom = new_atom[token.distogram_atom];
    for (int& atom : token.frame) {
      if (atom >= 0) atom = new_atom[atom];
      if (atom < 0) token.has_frame = false;
    }
  }
  for (size_t index = 0; index < part.residues.size(); ++index) {
    mol::Residue& residue = part.residues[index];
    if (residue.atom_count == whole.residues[old_residue[index]].atom_count) continue;
    residue.symmetries.clear();
    recentre(residue, part.atoms);
  }
  part.token_bonds = remap(whole.token_bonds, new_token);
  part.ligand_polymer_bonds = remap(whole.ligand_polymer_bonds, new_atom);
  part.declared_bonds = remap(whole.declared_bonds, new_atom);
  return selected;
}

}  // namespace stemloop::data
