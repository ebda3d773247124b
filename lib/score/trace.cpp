#include "score/trace.hpp"

#include <algorithm>
#include <gemmi/util.hpp>
#include <map>

#include "core/error.hpp"
#include "mol/residue_names.hpp"

namespace stemloop::score {
namespace {

using seq::Molecule;

std::string shown_id(const std::string& id) { return id.empty() ? "_" : id; }

std::vector<std::string> chosen_ids(const ChainChoice& choice) {
  return gemmi::split_str_multi(choice.ids, ", ");
}

// A PDB file has only the author's ids.
bool is_called(const TraceChain& chain, const std::string& id, const ChainChoice& choice) {
  return id == (choice.by_label && !chain.label_id.empty() ? chain.label_id : chain.id);
}

// Indices of the chains that the user named, in the user's order.
std::vector<size_t> find_chosen(const mol::StructureFile& file,
                                const std::vector<TraceChain>& chains, const ChainChoice& choice) {
  std::vector<size_t> found;
  for (const std::string& id : chosen_ids(choice)) {
    const size_t before = found.size();
    std::vector<std::string> offered;
    for (size_t i = 0; i < chains.size(); ++i) {
      const TraceChain& chain = chains[i];
      if (chain.residues.empty()) continue;
      offered.push_back(chain.id +
                        (chain.label_id.empty() ? "" : " (label " + chain.label_id + ")"));
      if (!is_called(chain, id, choice)) continue;
      if (std::ranges::count(found, i) > 0)
        throw InputError(file.name, "chain ", id, " is named twice");
      found.push_back(i);
    }
    if (found.size() == before) {
      throw InputError(file.name, "no nucleic acid chain has the ",
                       choice.by_label ? "label" : "author", " id ", id, "; choose from ",
                       gemmi::join_str(offered, ", "));
    }
  }
  return found;
}

void take_chains(const mol::StructureFile& file, std::vector<TraceChain>& chains,
                 const std::vector<size_t>& wanted, Trace& trace) {
  size_t residues = 0;
  for (size_t i = 0; i < chains.size(); ++i) {
    if (std::ranges::count(wanted, i) == 0) trace.unused_chains.push_back(chains[i].id);
  }
  for (const size_t i : wanted) {
    residues += chains[i].residues.size();
    trace.chains.push_back(std::move(chains[i]));
  }
  if (residues > kMostResidues || wanted.size() > kMostChains) {
    throw InputError(file.name, residues, " nucleotides in ", wanted.size(),
                     " chains is past the limit of ", kMostResidues, " in ", kMostChains,
                     "; choose fewer chains with --model-chain and --native-chain");
  }
}

bool is_nucleotide(const mol::StructureResidue& residue) {
  return mol::is_nucleic(residue.molecule);
}

TraceChain trace_chain(const mol::StructureChain& source) {
  TraceChain chain{shown_id(source.id), source.label_id, {}};
  chain.residues.reserve(source.residues.size());
  const mol::StructureResidue* previous = nullptr;
  for (const mol::StructureResidue& residue : source.residues) {
    const mol::StructureAtom* atom = residue.find("C1'");
    if (atom == nullptr || !is_nucleotide(residue)) continue;
    const bool joined =
        previous == nullptr ||
        mol::linked(*previous, residue).value_or(residue.number - previous->number <= 1);
    chain.residues.push_back({atom->position, residue.number, residue.insertion,
                              residue.parent == 'T' ? 'U' : residue.parent, residue.modified,
                              !joined});
    previous = &residue;
  }
  return chain;
}

// Indices of the chains that have a C1' atom and a residue of this kind.
std::vector<size_t> chains_with(Molecule molecule, const mol::Structure& structure,
                                const std::vector<TraceChain>& chains) {
  std::vector<size_t> found;
  for (size_t i = 0; i < chains.size(); ++i) {
    const auto& residues = structure.chains[i].residues;
    if (!chains[i].residues.empty() &&
        std::ranges::count(residues, molecule, &mol::StructureResidue::molecule) > 0) {
      found.push_back(i);
    }
  }
  return found;
}

}  // namespace

Trace read_trace(const mol::StructureFile& file, const ChainChoice& choice) {
  const mol::Structure structure = mol::read_structure(file, mol::Detail::kTrace);
  std::vector<TraceChain> chains;
  std::ranges::transform(structure.chains, std::back_inserter(chains), trace_chain);

  std::vector<size_t> wanted = chains_with(Molecule::kRna, structure, chains);
  if (wanted.empty()) wanted = chains_with(Molecule::kDna, structure, chains);
  if (wanted.empty()) {
    throw InputError(file.name, "no nucleotide has a C1' atom, on which the score is defined");
  }
  Trace trace;
  trace.chosen = !chosen_ids(choice).empty();
  if (trace.chosen) wanted = find_chosen(file, chains, choice);

  trace.notes = structure.warnings;
  if (structure.models > 1) {
    trace.notes.push_back(cat("used the first of ", structure.models, " models"));
  }
  int64_t incomplete = 0;
  for (const size_t i : wanted) {
    incomplete += std::ranges::count_if(structure.chains[i].residues, is_nucleotide) -
                  std::ssize(chains[i].residues);
  }
  if (incomplete > 0) trace.notes.push_back(cat("left out ", incomplete, " nt without C1'"));
  take_chains(file, chains, wanted, trace);
  return trace;
}

Trace read_usalign_trace(const mol::StructureFile& file, const ChainChoice& choice) {
  std::vector<TraceChain> chains;
  std::map<std::pair<int, char>, char> altlocs;
  std::map<std::string, int> hetero;  // By chain.
  for (const mol::AtomRecord& atom : mol::read_atom_records(file, "C1'")) {
    const std::string id = shown_id(atom.chain_id);
    if (atom.hetero) {
      ++hetero[id];
      continue;
    }
    if (chains.empty() || chains.back().id != id) {
      chains.push_back({id, atom.label_chain_id, {}});
      altlocs.clear();
    }
    const auto first = altlocs.emplace(std::pair(atom.number, atom.insertion), atom.altloc).first;
    if (first->second != atom.altloc) continue;
    chains.back().residues.push_back(
        {.position = atom.position,
         .number = atom.number,
         .insertion = atom.insertion,
         .base = atom.component.size() == 1 ? atom.component[0] : 'N'});
  }
  if (chains.empty()) {
    throw InputError(file.name, "US-align would find no ATOM record named C1' here; without ",
                     "--usalign, old and misaligned names are read too");
  }
  Trace trace;
  trace.chosen = !chosen_ids(choice).empty();
  const size_t first = trace.chosen ? std::ranges::min(find_chosen(file, chains, choice)) : 0;
  if (const int dropped = hetero[chains[first].id]; dropped > 0) {
    trace.notes.push_back(cat("left out ", dropped, " HETATM nt"));
  }
  take_chains(file, chains, {first}, trace);
  return trace;
}

}  // namespace stemloop::score
