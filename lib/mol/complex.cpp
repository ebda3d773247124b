#include "mol/complex.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/error.hpp"
#include "mol/dictionary.hpp"
#include "mol/linking.hpp"
#include "mol/residue_names.hpp"
#include "seq/alignment.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;

constexpr int kSulfur = 16;
constexpr int kSlots = 24;               // The confidence head's weights for each token.
constexpr double kMinFrameDegrees = 25;  // Nearer to a line, three atoms make no frame.

template <typename T>
void sort_and_merge(std::vector<T>& values) {
  std::ranges::sort(values);
  values.erase(std::unique(values.begin(), values.end()), values.end());
}

void set_atom_frame(const Complex& complex, std::span<const Point> conformers, Token& token) {
  const Residue& residue = complex.residues[token.residue];
  const int centre = token.first_atom;
  token.frame = {-1, centre, -1};
  if (residue.atom_count < 3) return;
  const auto dot = [&](int first, int second) {
    double sum = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const double origin = conformers[centre][axis];
      sum += (conformers[first][axis] - origin) * (conformers[second][axis] - origin);
    }
    return sum;
  };
  std::vector<std::pair<double, int>> others;
  for (int atom = residue.first_atom; atom < residue.first_atom + residue.atom_count; ++atom) {
    if (atom != centre) others.emplace_back(dot(atom, atom), atom);
  }
  std::partial_sort(others.begin(), others.begin() + 2, others.end());
  token.frame = {others[0].second, centre, others[1].second};
  const double lengths = std::sqrt(others[0].first * others[1].first);
  const auto placed = [&](int atom) { return complex.atoms[atom].has_reference; };
  token.has_frame = std::ranges::all_of(token.frame, placed) &&
                    std::abs(dot(others[0].second, others[1].second)) <
                        lengths * std::cos(kMinFrameDegrees * std::numbers::pi / 180);
}

const char* distogram_atom_name(const std::string& code, bool nucleic) {
  if (!nucleic) return code == "GLY" ? "CA" : "CB";
  if (code.back() == 'N') return "C1'";
  return code.back() == 'A' || code.back() == 'G' ? "C4" : "C2";
}

class Builder {
 public:
  Builder(const seq::Job& job, const Dictionary& dictionary, int generation)
      : file_(job.file),
        dictionary_(dictionary),
        generation_(generation),
        linked_(link_job(job, dictionary)) {}

  Complex build() {
    complex_.chains = linked_.chains;
    chain_atoms_.resize(linked_.chains.size());
    for (const LinkedResidue& residue : linked_.residues) add_residue(residue);
    std::vector<std::vector<int>> linked_atoms(linked_.residues.size());
    for (const Link& link : linked_.links) {
      add_bond(link);
      for (const LinkEnd& end : link.ends) {
        if (link.ends[0].residue != link.ends[1].residue) {
          linked_atoms[end.residue].push_back(end.atom);
        }
      }
    }
    for (int index = 0; index < std::ssize(linked_.residues); ++index) {
      set_symmetries(index, linked_atoms[index]);
      if (complex_.residues[index].standard) continue;
      for (const auto& [atoms, order] : linked_.residues[index].component->bonds) {
        add_bond({.ends = {{{index, atoms[0]}, {index, atoms[1]}}}});
      }
    }
    sort_and_merge(complex_.token_bonds);
    sort_and_merge(complex_.ligand_polymer_bonds);
    std::vector<Point> conformers(complex_.atoms.size());
    std::ranges::transform(complex_.atoms, conformers.begin(), &Atom::reference);
    choose_frames(complex_, conformers);
    return std::move(complex_);
  }

 private:
  void add_residue(const LinkedResidue& linked) {
    const Component& component = *linked.component;
    const bool polymer = linked.molecule != Molecule::kLigand;
    Residue residue;
    // Protenix reads selenomethionine as methionine, keeping its geometry.
    residue.component = polymer && component.code == "MSE" ? "MET" : component.code;
    residue.chain = linked.chain;
    residue.number = linked.number;
    residue.standard = polymer && type_of_code(residue.component) != seq::kGapType;
    residue.type = residue.standard ? type_of_code(residue.component)
                   : polymer        ? type_of_code(standard_code(linked.molecule, component.parent))
                                    : seq::kUnknownType;
    add_atoms(linked, residue);
    if (residue.standard) {
      add_residue_token(linked, residue);
    } else {
      add_atom_tokens(residue);
    }
    chain_atoms_[residue.chain] += residue.atom_count;
    complex_.residues.push_back(std::move(residue));
  }

  void add_atoms(const LinkedResidue& linked, Residue& residue) {
    residue.first_atom = static_cast<int>(complex_.atoms.size());
    residue.atom_count = static_cast<int>(std::ranges::count(linked.kept, true));
    const std::vector<ComponentAtom>& atoms = linked.component->atoms;
    std::array<double, 3> sum{};
    int placed = 0;
    for (size_t index = 0; index < atoms.size(); ++index) {
      if (!linked.kept[index] || !atoms[index].has_position) continue;
      for (int axis = 0; axis < 3; ++axis) sum[axis] += atoms[index].position[axis];
      ++placed;
    }
    std::vector<int>& offsets = offsets_.emplace_back(atoms.size(), -1);
    for (int index = 0; index < std::ssize(atoms); ++index) {
      if (!linked.kept[index]) continue;
      const ComponentAtom& source = atoms[index];
      offsets[index] = static_cast<int>(complex_.atoms.size()) - residue.first_atom;
      Atom& atom = complex_.atoms.emplace_back();
      atom.name = source.name;
      atom.element = source.element;
      atom.charge = source.charge;
      atom.slot = residue.standard ? index : 0;
      atom.has_reference = source.has_position;
      for (int axis = 0; axis < 3 && source.has_position; ++axis) {
        atom.reference[axis] = static_cast<float>(source.position[axis] - (sum[axis] / placed));
      }
      if (residue.component == linked.component->code) continue;
      if (atom.name == "SE") {
        atom.name = "SD";
        atom.element = kSulfur;
      }
      atom.slot = dictionary_.at(residue.component, file_).find(atom.name);
    }
  }

  void add_residue_token(const LinkedResidue& linked, const Residue& residue) {
    const auto refuse = [&](const std::string& fault) {
      return InputError(file_, "the definition of the standard residue ", residue.component, " ",
                        fault, "; give your component another code");
    };
    const auto atom_named = [&](const char* name) {
      const int atom = find_atom(complex_, residue, name);
      if (atom < 0) throw refuse(cat("lacks atom ", name));
      return atom;
    };
    const bool nucleic = is_nucleic(linked.molecule);
    Token token{.residue = static_cast<int>(complex_.residues.size()),
                .first_atom = residue.first_atom,
                .atom_count = residue.atom_count,
                .centre_atom = atom_named(nucleic ? "C1'" : "CA"),
                .distogram_atom = atom_named(distogram_atom_name(residue.component, nucleic)),
                .has_frame = true};
    token.frame = nucleic ? std::array{atom_named("C1'"), atom_named("C3'"), atom_named("C4'")}
                          : std::array{atom_named("N"), atom_named("CA"), atom_named("C")};
    for (int index = residue.first_atom; index < std::ssize(complex_.atoms); ++index) {
      Atom& atom = complex_.atoms[index];
      if (atom.slot < 0 || atom.slot >= kSlots) throw refuse(cat("has the extra atom ", atom.name));
      atom.token = static_cast<int>(complex_.tokens.size());
    }
    complex_.tokens.push_back(token);
  }

  void add_atom_tokens(const Residue& residue) {
    for (int atom = residue.first_atom; atom < std::ssize(complex_.atoms); ++atom) {
      const Token token{.residue = static_cast<int>(complex_.residues.size()),
                        .first_atom = atom,
                        .atom_count = 1,
                        .centre_atom = atom,
                        .distogram_atom = atom};
      complex_.atoms[atom].token = static_cast<int>(complex_.tokens.size());
      complex_.tokens.push_back(token);
    }
  }

  void add_bond(const Link& link) {
    IndexPair atoms{};
    for (int end = 0; end < 2; ++end) {
      const auto [residue, atom] = link.ends[end];
      if (offsets_[residue][atom] < 0) return;
      atoms[end] = complex_.residues[residue].first_atom + offsets_[residue][atom];
    }
    std::ranges::sort(atoms);
    if (link.declared) complex_.declared_bonds.push_back(atoms);

    const LinkedResidue& first = linked_.residues[link.ends[0].residue];
    const LinkedResidue& second = linked_.residues[link.ends[1].residue];
    const int ligands = static_cast<int>(first.molecule == Molecule::kLigand) +
                        static_cast<int>(second.molecule == Molecule::kLigand);
    const bool ion = chain_atoms_[first.chain] == 1 || chain_atoms_[second.chain] == 1;
    if (ligands == 1 && !ion) complex_.ligand_polymer_bonds.push_back(atoms);

    const IndexPair tokens{complex_.atoms[atoms[0]].token, complex_.atoms[atoms[1]].token};
    const bool distant = first.chain != second.chain || std::abs(first.number - second.number) > 1;
    const bool seen = ligands > 0 || &first == &second || (distant && generation_ > 1);
    if (seen && tokens[0] != tokens[1]) complex_.token_bonds.push_back(tokens);
  }

  void set_symmetries(int index, const std::vector<int>& linked_atoms) {
    Residue& residue = complex_.residues[index];
    const std::vector<int>& offsets = offsets_[index];
    for (const std::vector<int>& symmetry : linked_.residues[index].component->symmetries) {
      const bool moves_link =
          std::ranges::any_of(linked_atoms, [&](int atom) { return symmetry[atom] != atom; });
      if (moves_link) continue;
      std::vector<int> order;
      order.reserve(residue.atom_count);
      for (size_t atom = 0; atom < offsets.size(); ++atom) {
        if (offsets[atom] >= 0) order.push_back(offsets[symmetry[atom]]);
      }
      if (std::ranges::count(order, -1) == 0 && !std::ranges::is_sorted(order)) {
        residue.symmetries.push_back(std::move(order));
      }
    }
    sort_and_merge(residue.symmetries);
  }

  std::string file_;
  const Dictionary& dictionary_;
  int generation_;
  LinkedJob linked_;
  Complex complex_;
  std::vector<std::vector<int>> offsets_;  // [residue][component atom] from first_atom; -1 if lost.
  std::vector<int> chain_atoms_;
};

}  // namespace

int find_atom(const Complex& complex, const Residue& residue, std::string_view name) {
  for (int atom = residue.first_atom; atom < residue.first_atom + residue.atom_count; ++atom) {
    if (complex.atoms[atom].name == name) return atom;
  }
  return -1;
}

float distance(const Point& first, const Point& second) {
  return std::hypot(first[0] - second[0], first[1] - second[1], first[2] - second[2]);
}

void choose_frames(Complex& complex, std::span<const Point> conformers) {
  for (Token& token : complex.tokens) {
    if (!complex.residues[token.residue].standard) set_atom_frame(complex, conformers, token);
  }
}

Complex build_complex(const seq::Job& job, const Dictionary& dictionary, int generation) {
  return Builder(job, dictionary, generation).build();
}

}  // namespace stemloop::mol
