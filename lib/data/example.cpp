#include "data/example.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "data/numbering.hpp"
#include "mol/dictionary.hpp"
#include "mol/residue_names.hpp"
#include "mol/structure.hpp"

namespace stemloop::data {
namespace {

namespace fs = std::filesystem;

// The residue with coordinates at each chain index and position.
using Observed = std::map<std::pair<int, int>, const mol::StructureResidue*>;

struct Outcome {
  std::optional<Example> example;
  std::vector<std::string> warnings;
  std::vector<std::string> replaced;  // Codes of the residues that became their parents.
  size_t ligands = 0;
};

Example label(mol::Complex complex, const Observed& observed, const mol::Structure& structure,
              const std::string& path) {
  Example example;
  example.resolution = static_cast<float>(structure.resolution.value_or(0));
  example.positions.resize(complex.atoms.size());
  example.resolved.resize(complex.atoms.size());
  for (const mol::Residue& residue : complex.residues) {
    const auto found = observed.find({residue.chain, residue.number});
    if (found == observed.end()) continue;
    const bool was_selenium = residue.component == "MET" && found->second->component == "MSE";
    for (const mol::StructureAtom& atom : found->second->atoms) {
      const int index =
          mol::find_atom(complex, residue, was_selenium && atom.name == "SE" ? "SD" : atom.name);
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

// wwPDB has reused some codes, so an old file's residue may not be the dictionary's molecule.
bool describes(const mol::Component* component, const mol::StructureResidue& residue) {
  if (component == nullptr) return false;
  const auto known = std::ranges::count_if(residue.atoms, [&](const mol::StructureAtom& atom) {
    return component->find(atom.name) >= 0;
  });
  return 2 * known > std::ssize(residue.atoms);
}

seq::Entity entity_of(const mol::StructureChain& chain, const Numbering& numbering,
                      const mol::Dictionary& dictionary, std::vector<std::string>& replaced) {
  seq::Entity entity;
  entity.molecule = chain.molecule;
  entity.sequence = numbering.sequence;
  for (size_t index = 0; index < chain.residues.size(); ++index) {
    const mol::StructureResidue& residue = chain.residues[index];
    const int position = numbering.positions[index];
    if (residue.component == mol::standard_code(chain.molecule, entity.sequence[position - 1])) {
      continue;
    }
    if (describes(dictionary.find(residue.component), residue)) {
      entity.modifications.push_back({position, residue.component});
    } else {
      replaced.push_back(residue.component);
    }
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

Example build_example(const mol::Structure& structure, const std::string& path,
                      const mol::Dictionary& dictionary, int generation,
                      std::vector<std::string>& replaced) {
  if (structure.chains.empty()) throw InputError(path, "no RNA, DNA or protein chain");
  seq::Job job;
  job.file = path;
  std::vector<Numbering> numberings;
  std::vector<std::vector<size_t>> copies;  // [entity]: indices in structure.chains.
  for (const mol::StructureChain& chain : structure.chains) {
    numberings.push_back(number_residues(chain));
    seq::Entity entity = entity_of(chain, numberings.back(), dictionary, replaced);
    size_t index = 0;
    while (index < copies.size() && !same_molecule(job.entities[index], entity)) ++index;
    if (index == copies.size()) {
      job.entities.push_back(std::move(entity));
      copies.emplace_back();
    }
    job.entities[index].chain_ids.push_back(chain.id);
    copies[index].push_back(numberings.size() - 1);
  }

  mol::Complex complex = mol::build_complex(job, dictionary, generation);
  Observed observed;
  std::vector<bool> stated;
  for (int chain = 0; chain < std::ssize(complex.chains); ++chain) {
    const size_t source = copies[complex.chains[chain].entity][complex.chains[chain].copy];
    const std::vector<mol::StructureResidue>& residues = structure.chains[source].residues;
    for (size_t index = 0; index < residues.size(); ++index) {
      observed[{chain, numberings[source].positions[index]}] = &residues[index];
    }
    stated.push_back(numberings[source].stated);
  }

  // The letters that only mark a break have linked the residues beside it, and now go.
  std::vector<int> real_tokens;
  for (int token = 0; token < std::ssize(complex.tokens); ++token) {
    const mol::Residue& residue = complex.residues[complex.tokens[token].residue];
    if (stated[residue.chain] || observed.contains({residue.chain, residue.number})) {
      real_tokens.push_back(token);
    }
  }
  return select_tokens(label(std::move(complex), observed, structure, path), real_tokens);
}

// The name without .pdb, .cif.gz and the like; nothing for any other file.
std::optional<std::string> structure_name(fs::path path) {
  const auto strip = [&](const std::set<std::string>& suffixes) {
    const std::string suffix = lower_case(path.extension().string());
    if (suffixes.contains(suffix)) path.replace_extension();
    return suffixes.contains(suffix);
  };
  strip({".gz", ".bgz"});
  if (!strip({".pdb", ".pdb1", ".ent", ".cif", ".mmcif"})) return std::nullopt;
  return path.filename();
}

std::vector<fs::path> structure_files(const std::string& folder) {
  std::error_code fault;
  const fs::directory_iterator entries(folder, fault);
  if (fault) throw InputError(folder, fault.message(), "; expected a folder of PDB or mmCIF files");
  std::vector<fs::path> paths;
  for (const fs::directory_entry& entry : entries) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    if (!hidden && structure_name(entry.path())) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  return paths;
}

Outcome read_example(const fs::path& path, const mol::Dictionary& dictionary, int generation) {
  Outcome outcome;
  try {
    const mol::Structure structure = mol::read_structure(path);
    Example example = build_example(structure, path, dictionary, generation, outcome.replaced);
    example.name = structure_name(path).value_or("");
    outcome.example = std::move(example);
    outcome.ligands = structure.ligands.size();
    for (const std::string& warning : structure.warnings) {
      outcome.warnings.push_back(cat(path.string(), ": ", warning));
    }
  } catch (const InputError& fault) {
    outcome = {};
    outcome.warnings.push_back(cat("skipped ", fault.what()));
  }
  return outcome;
}

void report(const std::string& folder, const std::vector<Outcome>& outcomes) {
  std::map<std::string, int> replaced;
  size_t ligands = 0;
  size_t skipped = 0;
  for (const Outcome& outcome : outcomes) {
    for (const std::string& warning : outcome.warnings) log::warn(warning);
    for (const std::string& code : outcome.replaced) ++replaced[code];
    ligands += outcome.ligands;
    if (!outcome.example) ++skipped;
  }
  if (skipped == outcomes.size()) {
    throw InputError(folder, "no usable structure; expected files named *.pdb, *.ent or *.cif, ",
                     "which may be gzipped, in the folder itself and not in subfolders");
  }
  if (skipped > 0) log::warn(folder, ": skipped ", skipped, " of ", outcomes.size(), " files");
  if (ligands > 0) log::note(folder, ": ligands and ions left out: ", ligands);
  if (replaced.empty()) return;
  std::vector<std::string> counts;
  counts.reserve(replaced.size());
  for (const auto& [code, count] : replaced) counts.push_back(cat(count, " ", code));
  log::note(folder, ": modified residues that the dictionary does not describe were read as their ",
            "parents: ", join(counts));
}

}  // namespace

std::vector<Example> read_examples(const std::string& folder, const mol::Dictionary& dictionary,
                                   int generation, int threads) {
  const std::vector<fs::path> paths = structure_files(folder);
  std::vector<Outcome> outcomes(paths.size());
  parallel_for(std::ssize(paths), threads, [&](int64_t index) {
    outcomes[index] = read_example(paths[index], dictionary, generation);
  });
  report(folder, outcomes);
  std::vector<Example> examples;
  for (Outcome& outcome : outcomes) {
    if (outcome.example) examples.push_back(std::move(*outcome.example));
  }
  return examples;
}

Example label_complex(const mol::Complex& complex, const std::string& structure_path) {
  const mol::Structure structure = mol::read_structure(structure_path);
  Observed observed;
  const auto add = [&](const std::string& chain_id, const mol::StructureResidue& residue) {
    const auto chain = std::ranges::find(complex.chains, chain_id, &mol::Chain::id);
    observed.try_emplace({static_cast<int>(chain - complex.chains.begin()), residue.number},
                         &residue);
  };
  for (const mol::StructureChain& chain : structure.chains) {
    for (const mol::StructureResidue& residue : chain.residues) add(chain.id, residue);
  }
  for (const mol::StructureLigand& ligand : structure.ligands) add(ligand.chain_id, ligand.residue);
  Example example = label(complex, observed, structure, structure_path);
  example.name = structure_name(structure_path).value_or(structure_path);
  return example;
}

}  // namespace stemloop::data
