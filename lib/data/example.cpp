// Lays observed atoms over those of a complex.
#include "data/example.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "core/error.hpp"
#include "data/record.hpp"
#include "mol/residue_names.hpp"
#include "mol/structure.hpp"
#include "seq/unique_names.hpp"

namespace stemloop::data {
namespace {

// The atoms with coordinates at each chain index and position.
using Observed = std::map<std::pair<int, int>, const std::vector<mol::StructureAtom>*>;

Example label(mol::Complex complex, const Observed& observed, const std::string& path) {
  Example example;
  example.positions.resize(complex.atoms.size());
  example.resolved.resize(complex.atoms.size());
  for (const mol::Residue& residue : complex.residues) {
    const auto found = observed.find({residue.chain, residue.number});
    if (found == observed.end()) continue;
    for (const mol::StructureAtom& atom : *found->second) {
      const bool was_selenium = residue.component == "MET" && atom.name == "SE";
      const int index = mol::find_atom(complex, residue, was_selenium ? "SD" : atom.name);
      if (index < 0) continue;
      example.positions[index] = atom.position;
      example.resolved[index] = 1;
    }
  }
  if (std::ranges::count(example.resolved, 1) == 0) {
    throw InputError(path, "no atom has an expected chain, residue number and name");
  }
  example.complex = std::move(complex);
  return example;
}

seq::Entity entity_of(const RecordChain& chain) {
  seq::Entity entity;
  entity.molecule = chain.molecule;
  entity.sequence = chain.sequence;
  for (const RecordResidue& residue : chain.residues) {
    const char letter = chain.sequence[residue.position - 1];
    if (residue.component == mol::standard_code(chain.molecule, letter)) continue;
    entity.modifications.push_back({residue.position, residue.component});
  }
  return entity;
}

bool same_molecule(const seq::Entity& first, const seq::Entity& second) {
  return first.molecule == second.molecule && first.sequence == second.sequence &&
         std::ranges::equal(first.modifications, second.modifications,
                            [](const seq::Modification& one, const seq::Modification& other) {
                              return one.position == other.position &&
                                     one.component == other.component;
                            });
}

}  // namespace

Example build_example(const Record& record, const mol::Dictionary& dictionary, int generation,
                      const std::string& path) {
  seq::Job job;
  job.file = path;
  std::vector<std::vector<const RecordChain*>> copies;  // [entity]
  for (const RecordChain& chain : record) {
    seq::Entity entity = entity_of(chain);
    size_t index = 0;
    while (index < copies.size() && !same_molecule(job.entities[index], entity)) ++index;
    if (index == copies.size()) {
      job.entities.push_back(std::move(entity));
      copies.emplace_back();
    }
    job.entities[index].chain_ids.push_back(chain.id);
    copies[index].push_back(&chain);
  }

  mol::Complex complex = mol::build_complex(job, dictionary, generation);
  Observed observed;
  std::vector<bool> stated;
  for (int chain = 0; chain < std::ssize(complex.chains); ++chain) {
    const RecordChain& source = *copies[complex.chains[chain].entity][complex.chains[chain].copy];
    for (const RecordResidue& residue : source.residues) {
      observed[{chain, residue.position}] = &residue.atoms;
    }
    stated.push_back(source.stated);
  }

  // The letters that only mark a break have linked the residues beside it, and now go.
  std::vector<int> real_tokens;
  for (int token = 0; token < std::ssize(complex.tokens); ++token) {
    const mol::Residue& residue = complex.residues[complex.tokens[token].residue];
    if (stated[residue.chain] || observed.contains({residue.chain, residue.number})) {
      real_tokens.push_back(token);
    }
  }
  Example example = label(std::move(complex), observed, path);
  if (real_tokens.size() == example.complex.tokens.size()) return example;
  return select_tokens(example, real_tokens);
}

Example label_complex(const mol::Complex& complex, const std::string& structure_path) {
  const mol::Structure structure = mol::read_structure(structure_path);
  Observed observed;
  const auto add = [&](const std::string& chain_id, const mol::StructureResidue& residue) {
    const auto chain = std::ranges::find(complex.chains, chain_id, &mol::Chain::id);
    observed.try_emplace({static_cast<int>(chain - complex.chains.begin()), residue.number},
                         &residue.atoms);
  };
  for (const mol::StructureChain& chain : structure.chains) {
    for (const mol::StructureResidue& residue : chain.residues) add(chain.id, residue);
  }
  for (const mol::StructureLigand& ligand : structure.ligands) add(ligand.chain_id, ligand.residue);
  Example example = label(complex, observed, structure_path);
  example.name = seq::file_stem(structure_path);
  example.resolution = static_cast<float>(structure.resolution.value_or(0));
  return example;
}

}  // namespace stemloop::data
