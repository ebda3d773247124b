#include "data/record.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "data/numbering.hpp"
#include "mol/dictionary.hpp"
#include "mol/residue_names.hpp"
#include "seq/sequence.hpp"

namespace stemloop::data {
namespace {

constexpr double kStepsPerAngstrom = 1000;

// wwPDB has reused some codes, so an old file's residue may not be the dictionary's molecule.
bool describes(const mol::Component* component, const mol::StructureResidue& residue) {
  if (component == nullptr) return false;
  const auto known = std::ranges::count_if(residue.atoms, [&](const mol::StructureAtom& atom) {
    return component->find(atom.name) >= 0;
  });
  return 2 * known > std::ssize(residue.atoms);
}

// Pseudouridine hangs from C5. Called U, as in RNA3DB, it would teach a broken glycosidic bond
// unless its ring is named from that atom.
void rename_pseudouridine(const mol::StructureResidue& source, RecordResidue& residue) {
  constexpr float kLongestBond = 1.8F;
  const mol::StructureAtom* sugar = source.find("C1'");
  const mol::StructureAtom* ring = source.find("C5");
  if (sugar == nullptr || ring == nullptr) return;
  if (mol::distance(sugar->position, ring->position) > kLongestBond) return;
  for (mol::StructureAtom& atom : residue.atoms) {
    for (const auto& [one, other] : {std::pair("N1", "C5"), {"C2", "C4"}, {"O2", "O4"}}) {
      if (atom.name == one || atom.name == other) atom.name = atom.name == one ? other : one;
    }
  }
}

// Atom names and components are spelled out where they first occur, and numbered from then on.
class NameWriter {
 public:
  void write(const std::string& name, Packer& out) {
    const auto [known, is_new] = numbers_.try_emplace(name, numbers_.size());
    out.number(known->second);
    if (is_new) out.text(name);
  }

 private:
  std::map<std::string, size_t> numbers_;
};

std::string read_name(Unpacker& in, std::vector<std::string_view>& names) {
  constexpr size_t kLongestName = 32;
  const size_t number = in.below(names.size() + 1);
  if (number == names.size()) names.push_back(in.text().substr(0, kLongestName));
  return std::string(names[number]);
}

}  // namespace

RecordChain record_chain(const mol::StructureChain& chain, const mol::Dictionary& dictionary,
                         std::map<std::string, int>& replaced) {
  const Numbering numbering = number_residues(chain);
  RecordChain record{chain.id, chain.molecule, numbering.sequence, numbering.stated, {}};
  for (size_t index = 0; index < chain.residues.size(); ++index) {
    const mol::StructureResidue& source = chain.residues[index];
    const int position = numbering.positions[index];
    RecordResidue& residue = record.residues.emplace_back(RecordResidue{
        position, mol::standard_code(chain.molecule, record.sequence[position - 1]), source.atoms});
    // RNA3DB writes ribothymidine as T, which otherwise means DNA.
    const bool ribothymidine = source.component == "DT" && source.find("O2'") != nullptr;
    if (source.component != residue.component && !ribothymidine) {
      if (describes(dictionary.find(source.component), source)) {
        residue.component = source.component;
      } else {
        ++replaced[source.component];
      }
    }
    if (residue.component == "U") rename_pseudouridine(source, residue);
  }
  return record;
}

std::string pack_record(const Record& record) {
  Packer out;
  NameWriter names;
  std::array<int64_t, 3> previous{};  // A step from the atom before takes two bytes an axis.
  out.number(record.size());
  for (const RecordChain& chain : record) {
    out.text(chain.id);
    out.number(static_cast<uint64_t>(chain.molecule));
    out.text(chain.sequence);
    out.number(chain.stated ? 1 : 0);
    out.number(chain.residues.size());
    for (const RecordResidue& residue : chain.residues) {
      out.number(residue.position - 1);
      names.write(residue.component, out);
      out.number(residue.atoms.size());
      for (const mol::StructureAtom& atom : residue.atoms) {
        names.write(atom.name, out);
        for (size_t axis = 0; axis < 3; ++axis) {
          const int64_t steps = std::llround(atom.position[axis] * kStepsPerAngstrom);
          out.signed_number(steps - std::exchange(previous[axis], steps));
        }
      }
    }
  }
  return out.take();
}

Record unpack_record(Unpacker in) {
  std::vector<std::string_view> names;
  std::array<int64_t, 3> steps{};
  Record record(in.count());
  for (RecordChain& chain : record) {
    chain.id = in.text();
    chain.molecule = static_cast<seq::Molecule>(in.below(static_cast<int>(seq::Molecule::kLigand)));
    chain.sequence = in.text();
    in.require(std::ssize(chain.sequence) <= seq::kMaxSequenceLength);
    chain.stated = in.below(2) == 1;
    chain.residues.resize(in.count());
    in.require(!chain.residues.empty());
    for (RecordResidue& residue : chain.residues) {
      residue.position = in.below(chain.sequence.size()) + 1;
      residue.component = read_name(in, names);
      residue.atoms.resize(in.count());
      for (mol::StructureAtom& atom : residue.atoms) {
        atom.name = read_name(in, names);
        for (size_t axis = 0; axis < 3; ++axis) {
          steps[axis] += in.signed_number();
          atom.position[axis] =
              static_cast<float>(static_cast<double>(steps[axis]) / kStepsPerAngstrom);
        }
      }
    }
  }
  return record;
}

}  // namespace stemloop::data
