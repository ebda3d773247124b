#include "data/numbering.hpp"

#include <algorithm>
#include <array>

#include "mol/residue_names.hpp"

namespace stemloop::data {
namespace {

// The network tells residue offsets apart up to 32, so wider gaps would only cost memory.
constexpr int kWidestGap = 100;

// Atoms of consecutive residues; the first pair that is present decides. Distances in angstroms.
struct LinkTest {
  const char* before;
  const char* after;
  float bonded;     // Within this the link is sound, whatever the author's numbers say.
  float stretched;  // Within this it is poorly refined, if the numbers do not jump.
};
constexpr std::array<LinkTest, 5> kLinkTests = {{{"O3'", "P", 2.0F, 3.0F},
                                                 {"O3'", "O5'", 3.0F, 4.0F},
                                                 {"C3'", "C5'", 5.5F, 6.0F},
                                                 {"C", "N", 1.8F, 2.5F},
                                                 {"CA", "CA", 4.2F, 4.5F}}};

bool is_break(const mol::StructureResidue& before, const mol::StructureResidue& after) {
  const bool jumps = after.number - before.number > 1;
  for (const LinkTest& test : kLinkTests) {
    const mol::StructureAtom* from = before.find(test.before);
    const mol::StructureAtom* to = after.find(test.after);
    if (from != nullptr && to != nullptr) {
      return mol::distance(from->position, to->position) > (jumps ? test.bonded : test.stretched);
    }
  }
  return jumps;
}

}  // namespace

Numbering number_residues(const mol::StructureChain& chain) {
  Numbering numbering{chain.full_sequence, {}, !chain.full_sequence.empty()};
  const char unknown = mol::is_nucleic(chain.molecule) ? 'N' : 'X';
  const mol::StructureResidue* before = nullptr;
  for (const mol::StructureResidue& residue : chain.residues) {
    if (numbering.stated) {
      numbering.positions.push_back(residue.position);
      continue;
    }
    if (before != nullptr && is_break(*before, residue)) {
      numbering.sequence.append(std::clamp(residue.number - before->number - 1, 1, kWidestGap),
                                unknown);
    }
    numbering.sequence += residue.parent;
    numbering.positions.push_back(static_cast<int>(numbering.sequence.size()));
    before = &residue;
  }
  // An amino acid on a tRNA's end has a letter of another alphabet.
  for (size_t index = 0; unknown == 'N' && index < chain.residues.size(); ++index) {
    if (chain.residues[index].molecule != seq::Molecule::kProtein) continue;
    numbering.sequence[numbering.positions[index] - 1] = unknown;
  }
  // A hybrid chain spells its other kind of nucleotide in its own alphabet.
  if (chain.molecule == seq::Molecule::kRna) std::ranges::replace(numbering.sequence, 'T', 'U');
  if (chain.molecule == seq::Molecule::kDna) std::ranges::replace(numbering.sequence, 'U', 'T');
  return numbering;
}

}  // namespace stemloop::data
