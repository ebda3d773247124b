#include "mol/structure_sequence.hpp"

#include <gemmi/model.hpp>
#include <gemmi/seqalign.hpp>

#include "mol/residue_names.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;
using Components = std::vector<std::string>;
using Sources = std::vector<const gemmi::Residue*>;

// `listed` is one component, or several with commas where conformers differ.
bool is_listed(const std::string& listed, const gemmi::Residue& source) {
  return gemmi::is_in_list(source.name, listed) ||
         modern_component(listed) == modern_component(source.name);
}

bool place_by_label(const Components& stated, const Sources& sources, StructureChain& chain) {
  int previous = 0;
  for (size_t i = 0; i < sources.size(); ++i) {
    const int position = sources[i]->label_seq.value;  // Negative if absent.
    if (position <= previous || position > std::ssize(stated) ||
        !is_listed(stated[position - 1], *sources[i])) {
      return false;
    }
    previous = chain.residues[i].position = position;
  }
  return true;
}

// Unobserved residues go where the backbone is broken.
bool place_by_alignment(const Components& stated, const Sources& sources, StructureChain& chain) {
  const gemmi::AlignmentScoring& scoring = *gemmi::AlignmentScoring::partial_model();
  std::vector<std::string> full;
  std::vector<std::string> observed;
  std::vector<int> gap_costs(sources.size() + 1, 0);  // Before each residue, and after the last.
  for (const std::string& listed : stated) {
    full.push_back(modern_component(gemmi::Entity::first_mon(listed)));
  }
  for (size_t i = 0; i < sources.size(); ++i) {
    observed.push_back(modern_component(sources[i]->name));
    if (i == 0) continue;
    const StructureResidue& before = chain.residues[i - 1];
    const bool consecutive = chain.residues[i].number - before.number <= 1;
    if (linked(before, chain.residues[i]).value_or(consecutive)) gap_costs[i] = scoring.bad_gapo;
  }
  size_t next = 0;
  int position = 0;
  for (const auto& step :
       gemmi::align_string_sequences(full, observed, gap_costs, &scoring).cigar) {
    if (step.op() == 'D') return false;
    for (uint32_t i = 0; i < step.len(); ++i) {
      ++position;
      if (step.op() != 'M') continue;
      if (full[position - 1] != observed[next]) return false;
      chain.residues[next++].position = position;
    }
  }
  return next == sources.size();
}

void spell_full_sequence(const Components& stated, const DeclaredParents& parents,
                         StructureChain& chain) {
  const char unknown = chain.molecule == Molecule::kProtein ? 'X' : 'N';
  for (const std::string& listed : stated) {
    StructureResidue residue;
    residue.component = modern_component(gemmi::Entity::first_mon(listed));
    identify(residue, parents);
    const bool fits = residue.molecule != Molecule::kLigand &&
                      is_nucleic(residue.molecule) == is_nucleic(chain.molecule);
    chain.full_sequence += fits ? residue.parent : unknown;
  }
  for (const StructureResidue& residue : chain.residues) {
    chain.full_sequence[residue.position - 1] = residue.parent;
  }
}

}  // namespace

bool place_in_sequence(const Components& stated, const Sources& sources,
                       const DeclaredParents& parents, StructureChain& chain) {
  if (place_by_label(stated, sources, chain) || place_by_alignment(stated, sources, chain)) {
    spell_full_sequence(stated, parents, chain);
    return true;
  }
  for (StructureResidue& residue : chain.residues) residue.position = 0;
  return false;
}

}  // namespace stemloop::mol
