#include "mol/linking.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/error.hpp"
#include "mol/residue_names.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;

std::vector<std::string> component_codes(const seq::Entity& entity, const std::string& place) {
  if (entity.molecule == Molecule::kLigand) return entity.components;
  std::vector<std::string> codes;
  codes.reserve(entity.sequence.size());
  for (const char letter : entity.sequence) codes.push_back(standard_code(entity.molecule, letter));
  for (const auto& [position, component] : entity.modifications) {
    if (position < 1 || position > std::ssize(codes)) {
      throw InputError(place, "modification ", component, " is at position ", position,
                       "; expected 1 to ", codes.size());
    }
    codes[position - 1] = component;
  }
  return codes;
}

// Each bond displaces one leaving group. Protenix draws among several; we take them in order.
void displace_leaving_groups(LinkedResidue& residue, int atom, size_t bonds) {
  const std::vector<std::vector<int>> groups = residue.component->leaving_groups(atom);
  for (size_t group = 0; group < std::min(bonds, groups.size()); ++group) {
    for (const int leaving : groups[group]) residue.kept[leaving] = false;
  }
}

// A residue with a loose end loses all its leaving atoms, but for those that end a normal chain.
void strip_leaving_atoms(LinkedResidue& residue, int chain_length) {
  const bool starts = residue.number == 1 && is_nucleic(residue.molecule);
  const bool ends = residue.number == chain_length && residue.molecule == Molecule::kProtein;
  for (size_t index = 0; index < residue.kept.size(); ++index) {
    const ComponentAtom& atom = residue.component->atoms[index];
    const bool terminal = (starts && atom.name == "OP3") || (ends && atom.name == "OXT");
    if (atom.leaving && !terminal) residue.kept[index] = false;
  }
}

// Joins a polymer's residue to the one before it.
void link_backbone(LinkedJob& linked, int index, int chain_length) {
  LinkedResidue& before = linked.residues[index - 1];
  LinkedResidue& after = linked.residues[index];
  const bool nucleic = is_nucleic(before.molecule) && is_nucleic(after.molecule);
  const bool peptide = before.molecule == Molecule::kProtein && after.molecule == before.molecule;
  const bool capped = (before.number == 1 && before.component->code == "ACE") ||
                      (after.number == chain_length && after.component->code == "NME");
  const int from = before.component->find(nucleic ? "O3'" : "C");
  const int to = after.component->find(nucleic ? "P" : "N");
  if (!(nucleic || peptide || capped) || from < 0 || to < 0) {
    strip_leaving_atoms(before, chain_length);
    strip_leaving_atoms(after, chain_length);
    return;
  }
  linked.links.push_back({.ends = {{{index - 1, from}, {index, to}}}});
  if (capped) return;
  displace_leaving_groups(before, from, 1);
  displace_leaving_groups(after, to, 1);
}

void add_chain(LinkedJob& linked, const Chain& chain,
               const std::vector<const Component*>& components) {
  const bool polymer = chain.molecule != Molecule::kLigand;
  const int length = static_cast<int>(components.size());
  for (int number = 1; number <= length; ++number) {
    const Component* component = components[number - 1];
    linked.residues.push_back({.component = component,
                               .chain = static_cast<int>(linked.chains.size()),
                               .number = number,
                               .molecule = polymer ? component->molecule : Molecule::kLigand,
                               .kept = std::vector<bool>(component->atoms.size(), true)});
    if (polymer && number > 1) {
      link_backbone(linked, static_cast<int>(linked.residues.size()) - 1, length);
    }
  }
  linked.chains.push_back(chain);
}

std::string describe(const LinkedJob& linked, const LinkedResidue& residue) {
  return cat(residue.component->code, " ", residue.number, " of chain ",
             linked.chains[residue.chain].id);
}

LinkEnd find_end(const LinkedJob& linked, const seq::AtomAddress& address,
                 const std::string& place) {
  const auto residue = std::ranges::find_if(linked.residues, [&](const LinkedResidue& candidate) {
    return candidate.number == address.position &&
           linked.chains[candidate.chain].id == address.chain_id;
  });
  if (residue == linked.residues.end()) {
    throw InputError(place, "a bond names position ", address.position, " of chain ",
                     address.chain_id, ", which does not exist");
  }
  const int atom = residue->component->find(address.atom);
  if (atom < 0) {
    std::string names;
    for (const ComponentAtom& known : residue->component->atoms) names += " " + known.name;
    throw InputError(place, "a bond names atom ", address.atom, " of ", describe(linked, *residue),
                     ", whose heavy atoms are", names);
  }
  return {static_cast<int>(residue - linked.residues.begin()), atom};
}

void add_declared_bonds(LinkedJob& linked, const seq::Job& job, const std::string& place) {
  std::set<std::array<LinkEnd, 2>> declared;
  std::map<LinkEnd, size_t> bonds_at;
  for (const seq::CovalentBond& bond : job.bonds) {
    std::array ends{find_end(linked, bond.first, place), find_end(linked, bond.second, place)};
    if (ends[0] == ends[1]) {
      throw InputError(place, "a bond joins atom ", bond.first.atom, " of ",
                       describe(linked, linked.residues[ends[0].residue]), " to itself");
    }
    std::ranges::sort(ends);
    if (!declared.insert(ends).second) continue;
    linked.links.push_back({.ends = ends, .declared = true});
    for (const LinkEnd& end : ends) ++bonds_at[end];
  }
  for (const auto& [end, bonds] : bonds_at) {
    displace_leaving_groups(linked.residues[end.residue], end.atom, bonds);
  }
  for (const auto& [end, bonds] : bonds_at) {
    const LinkedResidue& residue = linked.residues[end.residue];
    if (residue.kept[end.atom]) continue;
    throw InputError(place, "a bond names atom ", residue.component->atoms[end.atom].name, " of ",
                     describe(linked, residue),
                     ", which leaves when that residue is linked; bond an atom that stays");
  }
}

}  // namespace

LinkedJob link_job(const seq::Job& job, const Dictionary& dictionary) {
  const std::string place = job.name.empty() ? job.file : cat(job.file, ": ", job.name);
  LinkedJob linked;
  for (int index = 0; index < std::ssize(job.entities); ++index) {
    const seq::Entity& entity = job.entities[index];
    std::vector<const Component*> components;
    for (const std::string& code : component_codes(entity, place)) {
      components.push_back(&dictionary.at(code, place));
    }
    for (int copy = 0; copy < std::ssize(entity.chain_ids); ++copy) {
      add_chain(linked, {entity.chain_ids[copy], entity.molecule, index, copy, entity.sequence},
                components);
    }
  }
  if (linked.residues.empty()) throw InputError(place, "the job has no residues");
  add_declared_bonds(linked, job, place);
  return linked;
}

}  // namespace stemloop::mol
