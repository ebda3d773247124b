// Small jobs written in code.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "mol/dictionary.hpp"

namespace stemloop::test {

inline seq::Entity polymer(seq::Molecule molecule, const std::string& sequence,
                           const std::vector<std::string>& chain_ids,
                           const std::vector<seq::Modification>& modifications = {}) {
  return {.molecule = molecule,
          .sequence = sequence,
          .modifications = modifications,
          .chain_ids = chain_ids};
}

inline seq::Entity rna(const std::string& sequence, const std::string& chain_id = "A",
                       const std::vector<seq::Modification>& modifications = {}) {
  return polymer(seq::Molecule::kRna, sequence, {chain_id}, modifications);
}

inline seq::Entity ligand(const std::vector<std::string>& codes, const std::string& chain_id) {
  return {.molecule = seq::Molecule::kLigand, .components = codes, .chain_ids = {chain_id}};
}

inline mol::Complex build(const std::vector<seq::Entity>& entities,
                          const std::vector<seq::CovalentBond>& bonds = {}, int generation = 2) {
  static const mol::Dictionary dictionary;
  return mol::build_complex({"job", "jobs.json", entities, bonds}, dictionary, generation);
}

}  // namespace stemloop::test
