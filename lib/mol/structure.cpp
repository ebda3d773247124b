#include "mol/structure.hpp"

#include <algorithm>
#include <gemmi/model.hpp>
#include <map>

#include "core/error.hpp"
#include "mol/residue_names.hpp"
#include "mol/structure_file.hpp"
#include "mol/structure_names.hpp"
#include "mol/structure_sequence.hpp"

namespace stemloop::mol {
namespace {

using seq::Molecule;

constexpr float kLongestLink = 2.4F;     // Angstroms: one and a half O3'-P bonds.
constexpr float kFarthestConformer = 6;  // Angstroms: a C1' or CA further off is another residue's.

float squared_distance(const Point& a, const Point& b) {
  return gemmi::sq(a[0] - b[0]) + gemmi::sq(a[1] - b[1]) + gemmi::sq(a[2] - b[2]);
}

// A residue before it is known to be part of a polymer.
struct Candidate {
  StructureResidue residue;
  const gemmi::Residue* source = nullptr;
  bool declared_modified = false;
  bool after_break_record = false;  // TER, or another chain's atoms.
};

struct Conformer {
  char altloc = '\0';
  float occupancy = 0;
};

Conformer best_conformer(const gemmi::Residue& residue) {
  Conformer best;
  std::string seen;
  for (const gemmi::Atom& first : residue.atoms) {
    if (!first.has_altloc() || seen.find(first.altloc) != std::string::npos) continue;
    seen += first.altloc;
    double sum = 0;
    int count = 0;
    for (const gemmi::Atom& atom : residue.atoms) {
      if (atom.altloc != first.altloc) continue;
      sum += atom.occ;
      ++count;
    }
    const auto mean = static_cast<float>(sum / count);
    if (best.altloc == '\0' || mean > best.occupancy) best = {first.altloc, mean};
  }
  return best;
}

// The element column is often absent or misplaced. In a residue made of C, N, O, P, S and H, the
// first letter of the name is surer.
gemmi::Element element_of(const gemmi::Atom& atom, bool organic) {
  const size_t letter = atom.name.find_first_not_of("0123456789");
  if ((!organic && atom.element != gemmi::El::X) || letter == std::string::npos)
    return atom.element;
  return gemmi::Element(atom.name.substr(letter, 1));
}

// A file sorted by anything but residue is put back in order. Unusual numbering along an intact
// backbone is left alone.
void restore_order(std::vector<Candidate>& candidates) {
  const auto number = [](const Candidate& candidate) {
    return std::pair(candidate.residue.number, candidate.residue.insertion);
  };
  if (std::ranges::is_sorted(candidates, {}, number)) return;
  const auto count_links = [](const std::vector<Candidate>& order) {
    int links = 0;
    for (size_t i = 1; i < order.size(); ++i) {
      links += static_cast<int>(linked(order[i - 1].residue, order[i].residue).value_or(false));
    }
    return links;
  };
  std::vector<Candidate> sorted = candidates;
  std::ranges::stable_sort(sorted, {}, number);
  if (std::ranges::adjacent_find(sorted, {}, number) == sorted.end() &&
      count_links(sorted) > count_links(candidates)) {
    candidates = std::move(sorted);
  }
}

// Before 2007, and in CHARMM, DNA shared its names for A, C and G with RNA.
void rename_old_dna(const std::vector<Candidate*>& run) {
  const auto old_thymine = [](const Candidate* candidate) {
    return candidate->source->name == "T" || candidate->source->name == "THY";
  };
  const auto ribose = [](const Candidate* candidate) {
    return candidate->residue.component == "U" || candidate->residue.find("O2'") != nullptr;
  };
  if (std::ranges::none_of(run, old_thymine) || std::ranges::any_of(run, ribose)) return;
  for (Candidate* candidate : run) {
    StructureResidue& residue = candidate->residue;
    if (residue.modified || residue.molecule != Molecule::kRna) continue;
    residue.component.insert(0, "D");
    residue.molecule = Molecule::kDna;
  }
}

class Reader {
 public:
  Reader(const StructureFile& file, Detail detail) : file_(file), detail_(detail) {}

  Structure read() {
    parse_first_model(file_, detail_, parsed_, structure_);
    for (const gemmi::ModRes& entry : parsed_.mod_residues) {
      declared_parents_.emplace(entry.res_id.name, entry.parent_comp_id);
    }
    // gemmi starts a new part at each TER and whenever the chain id changes.
    std::vector<std::string> ids;
    std::map<std::string, std::vector<Candidate>> candidates;
    for (const gemmi::Chain& part : parsed_.models.front().chains) {
      if (!candidates.contains(part.name)) ids.push_back(part.name);
      collect(part, candidates[part.name]);
    }
    for (const std::string& id : ids) divide(id, candidates[id]);

    if (parsed_.resolution > 0) structure_.resolution = parsed_.resolution;
    if (repeated_atoms_ > 0) {
      structure_.warnings.push_back(
          cat("kept the first of ", repeated_atoms_, " atom(s) listed twice"));
    }
    return std::move(structure_);
  }

 private:
  void add_atom(const std::string& chain_id, StructureAtom atom, StructureResidue& residue) {
    const StructureAtom* earlier = residue.find(atom.name);
    if (earlier == nullptr) {
      residue.atoms.push_back(std::move(atom));
      return;
    }
    if ((atom.name == "C1'" || (atom.name == "CA" && atom.element == 6)) &&
        squared_distance(atom.position, earlier->position) > gemmi::sq(kFarthestConformer)) {
      throw InputError(file_.name, "chain '", chain_id, "' has two residues ", residue.component,
                       " ", residue.number, "; give each strand its own chain id");
    }
    ++repeated_atoms_;
  }

  StructureResidue convert(const std::string& chain_id, const gemmi::Residue& source) {
    // Without a sugar or a phosphate, ADE is free adenine and RU is ruthenium.
    const bool nucleotide = std::ranges::any_of(source.atoms, [](const gemmi::Atom& atom) {
      return atom.name == "P" || atom.name.ends_with('\'') || atom.name.ends_with('*');
    });
    StructureResidue residue;
    residue.component = nucleotide ? modern_component(source.name) : source.name;
    residue.number = source.seqid.num.has_value() ? *source.seqid.num : source.label_seq.value;
    residue.insertion = source.seqid.icode;
    residue.atoms.reserve(source.atoms.size());

    const bool standard = is_standard_component(residue.component);
    const char altloc = best_conformer(source).altloc;
    for (const gemmi::Atom& atom : source.atoms) {
      const gemmi::Element element = element_of(atom, standard);
      if (element.is_hydrogen() || (atom.has_altloc() && atom.altloc != altloc)) continue;
      // Other components still have atoms called O1P or C5M in today's dictionary.
      const bool old_name = nucleotide && (standard || atom.name.ends_with('*') ||
                                           (atom.name.ends_with('P') && has_stars(source)));
      add_atom(chain_id,
               {old_name ? modern_atom_name(atom.name) : atom.name,
                element.atomic_number(),
                {static_cast<float>(atom.pos.x), static_cast<float>(atom.pos.y),
                 static_cast<float>(atom.pos.z)}},
               residue);
    }
    identify(residue, declared_parents_);
    return residue;
  }

  static bool has_stars(const gemmi::Residue& residue) {
    return residue.find_atom("C1*", '*') != nullptr;
  }

  void collect(const gemmi::Chain& part, std::vector<Candidate>& candidates) {
    bool first = true;
    for (const gemmi::Residue& source : part.residues) {
      if (source.is_water() || source.name == "SOL" || source.name == "TIP") {
        ++structure_.waters;
        continue;
      }
      Candidate candidate{convert(part.name, source), &source,
                          declared_parents_.contains(source.name), first};
      if (candidate.residue.atoms.empty()) continue;
      // Conformers can be different components at one position.
      const Conformer conformer = best_conformer(source);
      if (!first && conformer.altloc != '\0' && candidates.back().source->seqid == source.seqid) {
        if (conformer.occupancy > best_conformer(*candidates.back().source).occupancy) {
          candidates.back() = std::move(candidate);
        }
        continue;
      }
      candidates.push_back(std::move(candidate));
      first = false;
    }
  }

  // mmCIF entities say what is polymer. Otherwise the polymer runs from the first to the last
  // residue that is standard and written as ATOM, bonded to a neighbour, or declared as modified.
  [[nodiscard]] std::vector<bool> find_polymer(const std::vector<Candidate>& candidates) const {
    const size_t count = candidates.size();
    const auto bonded = [&](size_t first) {
      return first + 1 < count &&
             linked(candidates[first].residue, candidates[first + 1].residue).value_or(false);
    };
    const auto anchored = [&](size_t i) {
      const Candidate& candidate = candidates[i];
      return (!candidate.residue.modified && candidate.source->het_flag != 'H') || bonded(i) ||
             (i > 0 && bonded(i - 1)) ||
             (candidate.declared_modified && !candidate.after_break_record);
    };
    size_t begin = 0;
    size_t end = count;
    while (begin < end && !anchored(begin)) ++begin;
    while (end > begin && !anchored(end - 1)) --end;

    std::vector<bool> polymer(count);
    for (size_t i = 0; i < count; ++i) {
      const gemmi::Residue& source = *candidates[i].source;
      if (has_entity(source)) {
        polymer[i] = source.entity_type == gemmi::EntityType::Polymer;
      } else if (i >= begin && i < end) {
        polymer[i] = candidates[i].residue.molecule != Molecule::kLigand || anchored(i);
      }
    }
    return polymer;
  }

  [[nodiscard]] bool has_entity(const gemmi::Residue& residue) const {
    return file_.format == CoordinateFormat::kMmcif &&
           residue.entity_type != gemmi::EntityType::Unknown;
  }

  // One chain id can cover several molecules, most often when it is blank.
  [[nodiscard]] bool starts_chain(const Candidate& previous, const Candidate& next) const {
    if (file_.format == CoordinateFormat::kMmcif &&
        previous.source->subchain != next.source->subchain) {
      return true;
    }
    if (has_entity(*next.source)) return false;
    const Molecule before = previous.residue.molecule;
    const Molecule after = next.residue.molecule;
    if (before != Molecule::kLigand && after != Molecule::kLigand &&
        is_nucleic(before) != is_nucleic(after)) {
      return true;
    }
    return (next.after_break_record || previous.source->segment != next.source->segment) &&
           next.residue.number <= previous.residue.number &&
           !linked(previous.residue, next.residue).value_or(false);
  }

  void add_ligand(const std::string& id, StructureResidue& residue) {
    residue.molecule = Molecule::kLigand;
    structure_.ligands.push_back({id, std::move(residue)});
  }

  void divide(const std::string& id, std::vector<Candidate>& candidates) {
    restore_order(candidates);
    const std::vector<bool> polymer = find_polymer(candidates);
    std::vector<std::vector<Candidate*>> runs;
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (!polymer[i]) {
        add_ligand(id, candidates[i].residue);
        continue;
      }
      if (runs.empty() || starts_chain(*runs.back().back(), candidates[i])) runs.emplace_back();
      runs.back().push_back(&candidates[i]);
    }
    for (const auto& run : runs) {
      if (run.size() == 1 && runs.size() > 1 && !has_entity(*run.front()->source)) {
        add_ligand(id, run.front()->residue);
      } else {
        add_chain(id, run);
      }
    }
  }

  void add_chain(const std::string& id, const std::vector<Candidate*>& run) {
    rename_old_dna(run);
    StructureChain& chain = structure_.chains.emplace_back();
    chain.id = id;
    if (file_.format == CoordinateFormat::kMmcif) chain.label_id = run.front()->source->subchain;
    chain.residues.reserve(run.size());
    for (Candidate* candidate : run) chain.residues.push_back(std::move(candidate->residue));
    assign_molecule(chain);
    if (detail_ == Detail::kTrace) return;

    const gemmi::Entity* entity =
        file_.format == CoordinateFormat::kPdb
            ? parsed_.get_entity(id)
            : gemmi::find_entity_of_subchain(chain.label_id, parsed_.entities);
    if (entity == nullptr || entity->full_sequence.empty()) return;
    std::vector<const gemmi::Residue*> sources;
    sources.reserve(run.size());
    for (const Candidate* candidate : run) sources.push_back(candidate->source);
    if (!place_in_sequence(entity->full_sequence, sources, declared_parents_, chain)) {
      structure_.warnings.push_back(
          cat("the stated sequence of chain '", id, "' disagrees with its atoms and is not used"));
    }
  }

  static void assign_molecule(StructureChain& chain) {
    const auto count = [&](Molecule molecule) {
      return std::ranges::count(chain.residues, molecule, &StructureResidue::molecule);
    };
    for (const Molecule molecule : {Molecule::kDna, Molecule::kProtein}) {
      if (count(molecule) > count(chain.molecule)) chain.molecule = molecule;
    }
    for (StructureResidue& residue : chain.residues) {
      if (residue.molecule != Molecule::kLigand) continue;  // A linker or cap takes the chain's.
      residue.molecule = chain.molecule;
      residue.parent = chain.molecule == Molecule::kProtein ? 'X' : 'N';
    }
  }

  const StructureFile& file_;
  Detail detail_;
  gemmi::Structure parsed_;
  DeclaredParents declared_parents_;
  int repeated_atoms_ = 0;
  Structure structure_;
};

}  // namespace

const StructureAtom* StructureResidue::find(std::string_view atom_name) const {
  const auto found = std::ranges::find(atoms, atom_name, &StructureAtom::name);
  return found == atoms.end() ? nullptr : &*found;
}

std::string StructureChain::observed_sequence() const {
  std::string letters;
  for (const StructureResidue& residue : residues) letters += residue.parent;
  return letters;
}

std::optional<bool> linked(const StructureResidue& first, const StructureResidue& second) {
  const bool peptide = first.molecule == Molecule::kProtein;
  const StructureAtom* tail = first.find(peptide ? "C" : "O3'");
  const StructureAtom* head = second.find(peptide ? "N" : "P");
  if (tail == nullptr || head == nullptr) return std::nullopt;
  return squared_distance(tail->position, head->position) < gemmi::sq(kLongestLink);
}

Structure read_structure(const StructureFile& file, Detail detail) {
  return Reader(file, detail).read();
}

Structure read_structure(const std::string& path, Detail detail) {
  return read_structure(load_structure_file(path), detail);
}

}  // namespace stemloop::mol
