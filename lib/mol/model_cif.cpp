// ModelCIF: mmCIF with the categories that describe a computed model.
#include <gemmi/cifdoc.hpp>
#include <gemmi/elem.hpp>
#include <gemmi/to_cif.hpp>
#include <map>
#include <numeric>
#include <set>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/output.hpp"
#include "io/table.hpp"
#include "mol/model_layout.hpp"
#include "mol/model_writer.hpp"
#include "seq/alignment.hpp"

namespace stemloop::mol {
namespace {

namespace cif = gemmi::cif;
using seq::Molecule;
using std::to_string;
using Row = std::vector<std::string>;

std::string text(std::string_view value) { return cif::quote(plain_line(value)); }

std::string wrapped(const std::string& letters) {
  constexpr size_t kWidth = 80;
  if (letters.size() <= kWidth) return text(letters);
  std::string field = ";";
  for (size_t start = 0; start < letters.size(); start += kWidth) {
    field += plain_line(letters.substr(start, kWidth)) + '\n';
  }
  return field + ';';
}

std::string symbol(const Atom& atom) { return gemmi::Element(atom.element).uname(); }

const char* polymer_type(Molecule molecule) {
  if (molecule == Molecule::kProtein) return "polypeptide(L)";
  return molecule == Molecule::kRna ? "polyribonucleotide" : "polydeoxyribonucleotide";
}

const char* component_type(const Residue& residue, Molecule chain) {
  if (residue.type >= seq::residue_type(Molecule::kDna, 'A')) return "DNA linking";
  if (residue.type > seq::kUnknownType) return "RNA linking";
  if (chain != Molecule::kProtein) return "non-polymer";
  return residue.component == "GLY" ? "peptide linking" : "L-peptide linking";
}

class Document {
 public:
  Document(const Complex& complex, const Sample& sample)
      : complex_(complex), sample_(sample), chains_(residues_by_chain(complex)) {}

  std::string write(const Provenance& provenance) {
    block_.name = io::safe_file_name(plain_line(provenance.target));
    add_provenance(provenance);
    add_components();
    for (const std::span<const Residue> residues : chains_) {
      if (chain(residues.front()).copy == 0) add_entity(residues);
      add_chain(residues);
    }
    add_bonds();
    add_confidence();
    add_atoms();
    cif::WriteOptions options;
    options.misuse_hash = true;
    std::ostringstream out;
    cif::write_cif_block_to_stream(out, block_, options);
    return out.str();
  }

 private:
  using Fields = std::initializer_list<std::pair<std::string_view, std::string>>;

  // Appends a row to a category, which its first row creates.
  void add(const std::string& category, Fields fields) {
    const auto [known, created] = tables_.try_emplace(category, block_.items.size());
    if (created) {
      cif::Loop& loop = block_.items.emplace_back(cif::LoopArg{}).loop;
      for (const auto& field : fields) loop.tags.push_back(cat("_", category, ".", field.first));
    }
    cif::Loop& loop = block_.items[known->second].loop;
    for (const auto& field : fields) loop.values.push_back(field.second);
  }

  // The next value of a column that counts a category's rows.
  [[nodiscard]] std::string ordinal(const std::string& category) const {
    const auto known = tables_.find(category);
    return to_string(known == tables_.end() ? 1 : block_.items[known->second].loop.length() + 1);
  }

  [[nodiscard]] const Chain& chain(const Residue& residue) const {
    return complex_.chains[residue.chain];
  }
  [[nodiscard]] bool in_polymer(const Residue& residue) const {
    return chain(residue).molecule != Molecule::kLigand;
  }
  [[nodiscard]] std::string asym_id(const Residue& residue) const {
    return text(chain(residue).id);
  }
  [[nodiscard]] std::string entity_id(const Residue& residue) const {
    return to_string(chain(residue).entity + 1);
  }
  [[nodiscard]] std::string label_seq_id(const Residue& residue) const {
    return in_polymer(residue) ? to_string(residue.number) : ".";
  }
  [[nodiscard]] std::string mean_plddt(size_t first_atom, size_t count) const {
    const auto values = std::span(sample_.atom_plddt).subspan(first_atom, count);
    const double sum = std::accumulate(values.begin(), values.end(), 0.0);
    return io::fixed(100 * sum / static_cast<double>(count), 2);
  }

  void add_provenance(const Provenance& provenance) {
    const std::string entry = text(block_.name);
    const std::string rank = text(cat("rank ", provenance.rank));
    block_.set_pair("_entry.id", entry);
    block_.set_pair("_struct.entry_id", entry);
    block_.set_pair("_struct.title", text(provenance.target));
    block_.set_pair("_struct.pdbx_structure_determination_methodology", "computational");
    add("audit_conform", {{"dict_name", "mmcif_ma.dic"}, {"dict_version", "1.4.6"}});
    add("software", {{"pdbx_ordinal", "1"},
                     {"name", "Stemloop"},
                     {"classification", text("model building")},
                     {"version", text(provenance.version)},
                     {"type", "program"}});
    add("ma_software_group", {{"ordinal_id", "1"}, {"group_id", "1"}, {"software_id", "1"}});
    add("ma_protocol_step", {{"ordinal_id", "1"},
                             {"protocol_id", "1"},
                             {"step_id", "1"},
                             {"method_type", "modeling"},
                             {"details", text(describe_method(provenance))},
                             {"software_group_id", "1"}});
    add("ma_data", {{"id", "1"}, {"name", rank}, {"content_type", text("model coordinates")}});
    add("ma_data", {{"id", "2"}, {"name", entry}, {"content_type", "target"}});
    add("ma_model_list", {{"ordinal_id", "1"},
                          {"model_id", "1"},
                          {"model_group_id", "1"},
                          {"model_name", rank},
                          {"model_group_name", entry},
                          {"data_id", "1"},
                          {"model_type", text("Ab initio model")}});
  }

  void add_components() {
    std::map<std::string, const Residue*> components;
    for (const Residue& residue : complex_.residues) {
      // A code that is both a ligand and part of a chain is described as the latter.
      if (in_polymer(residue) || !components.contains(residue.component)) {
        components[residue.component] = &residue;
      }
    }
    for (const auto& [code, residue] : components) {
      add("chem_comp", {{"id", text(code)},
                        {"type", text(component_type(*residue, chain(*residue).molecule))},
                        {"mon_nstd_flag", residue->standard ? "y" : "n"}});
    }
  }

  void add_entity(std::span<const Residue> residues) {
    const Residue& first = residues.front();
    const std::string id = entity_id(first);
    Row copies;
    for (const Chain& copy : complex_.chains) {
      if (copy.entity == chain(first).entity) copies.push_back(copy.id);
    }
    const char* ligand_type = residues.size() > 1 ? "branched" : "non-polymer";
    add("entity", {{"id", id},
                   {"type", in_polymer(first) ? "polymer" : ligand_type},
                   {"pdbx_number_of_molecules", to_string(copies.size())}});
    add("ma_target_entity", {{"entity_id", id}, {"data_id", "2"}, {"origin", "?"}});
    if (in_polymer(first)) {
      add_polymer(residues, join(copies, ","));
    } else if (residues.size() == 1) {
      add("pdbx_entity_nonpoly", {{"entity_id", id}, {"comp_id", text(first.component)}});
    } else {
      for (const Residue& residue : residues) {
        add("pdbx_entity_branch_list", {{"entity_id", id},
                                        {"num", to_string(residue.number)},
                                        {"comp_id", text(residue.component)}});
      }
    }
  }

  void add_polymer(std::span<const Residue> residues, const std::string& chain_ids) {
    const Chain& polymer = chain(residues.front());
    std::string spelled;
    for (const Residue& residue : residues) {
      add("entity_poly_seq", {{"entity_id", entity_id(residue)},
                              {"num", to_string(residue.number)},
                              {"mon_id", text(residue.component)},
                              {"hetero", "n"}});
      const char letter = polymer.sequence[residue.number - 1];
      const bool plain = residue.standard && polymer.molecule != Molecule::kDna &&
                         residue.type == seq::residue_type(polymer.molecule, letter);
      spelled += plain ? std::string(1, letter) : "(" + residue.component + ")";
    }
    const bool modified = std::ranges::count(residues, false, &Residue::standard) > 0;
    add("entity_poly", {{"entity_id", entity_id(residues.front())},
                        {"type", text(polymer_type(polymer.molecule))},
                        {"nstd_monomer", modified ? "yes" : "no"},
                        {"pdbx_strand_id", text(chain_ids)},
                        {"pdbx_seq_one_letter_code", wrapped(spelled)},
                        {"pdbx_seq_one_letter_code_can", wrapped(polymer.sequence)}});
  }

  void add_chain(std::span<const Residue> residues) {
    const std::string asym = asym_id(residues.front());
    const std::string entity = entity_id(residues.front());
    add("struct_asym", {{"id", asym}, {"entity_id", entity}});
    add("ma_target_entity_instance", {{"asym_id", asym}, {"entity_id", entity}});
    for (const Residue& residue : residues) {
      const std::string number = to_string(residue.number);
      const std::string code = text(residue.component);
      const bool branched = !in_polymer(residue) && residues.size() > 1;
      const std::string kind = in_polymer(residue) ? "poly_seq" : branched ? "branch" : "nonpoly";
      add("pdbx_" + kind + "_scheme", {{"asym_id", asym},
                                       {"entity_id", entity},
                                       {in_polymer(residue) ? "seq_id"
                                        : branched          ? "num"
                                                            : "ndb_seq_num",
                                        number},
                                       {"mon_id", code},
                                       {"pdb_seq_num", number},
                                       {"auth_seq_num", number},
                                       {"pdb_mon_id", code},
                                       {branched ? "pdb_asym_id" : "pdb_strand_id", asym}});
    }
  }

  void add_bonds() {
    if (!complex_.declared_bonds.empty()) add("struct_conn_type", {{"id", "covale"}});
    for (const auto& [first, second] : complex_.declared_bonds) {
      const Residue& one = residue_of_atom(complex_, first);
      const Residue& other = residue_of_atom(complex_, second);
      add("struct_conn", {{"id", "covale" + ordinal("struct_conn")},
                          {"conn_type_id", "covale"},
                          {"ptnr1_label_asym_id", asym_id(one)},
                          {"ptnr1_label_comp_id", text(one.component)},
                          {"ptnr1_label_seq_id", label_seq_id(one)},
                          {"ptnr1_label_atom_id", text(complex_.atoms[first].name)},
                          {"ptnr1_auth_asym_id", asym_id(one)},
                          {"ptnr1_auth_seq_id", to_string(one.number)},
                          {"ptnr1_symmetry", "1_555"},
                          {"ptnr2_label_asym_id", asym_id(other)},
                          {"ptnr2_label_comp_id", text(other.component)},
                          {"ptnr2_label_seq_id", label_seq_id(other)},
                          {"ptnr2_label_atom_id", text(complex_.atoms[second].name)},
                          {"ptnr2_auth_asym_id", asym_id(other)},
                          {"ptnr2_auth_seq_id", to_string(other.number)},
                          {"ptnr2_symmetry", "1_555"},
                          {"pdbx_value_order", "sing"}});
    }
  }

  void add_confidence() {
    for (const char* mode : {"global", "local"}) {
      add("ma_qa_metric", {{"id", ordinal("ma_qa_metric")},
                           {"name", "pLDDT"},
                           {"type", "pLDDT"},
                           {"mode", mode},
                           {"software_group_id", "1"}});
    }
    add("ma_qa_metric_global", {{"ordinal_id", "1"},
                                {"model_id", "1"},
                                {"metric_id", "1"},
                                {"metric_value", mean_plddt(0, complex_.atoms.size())}});
    for (const Residue& residue : complex_.residues) {
      if (!in_polymer(residue)) continue;  // The table is keyed by position in a polymer.
      add("ma_qa_metric_local",
          {{"ordinal_id", ordinal("ma_qa_metric_local")},
           {"model_id", "1"},
           {"label_asym_id", asym_id(residue)},
           {"label_seq_id", label_seq_id(residue)},
           {"label_comp_id", text(residue.component)},
           {"metric_id", "2"},
           {"metric_value", mean_plddt(residue.first_atom, residue.atom_count)}});
    }
  }

  void add_atoms() {
    std::set<std::string> symbols;
    for (const Atom& atom : complex_.atoms) symbols.insert(symbol(atom));
    for (const std::string& element : symbols) add("atom_type", {{"symbol", element}});
    for (int index = 0; index < std::ssize(complex_.atoms); ++index) {
      const Atom& atom = complex_.atoms[index];
      const Residue& residue = residue_of_atom(complex_, index);
      add("atom_site", {{"group_PDB", residue.standard ? "ATOM" : "HETATM"},
                        {"id", to_string(index + 1)},
                        {"type_symbol", symbol(atom)},
                        {"label_atom_id", text(atom.name)},
                        {"label_alt_id", "."},
                        {"label_comp_id", text(residue.component)},
                        {"label_asym_id", asym_id(residue)},
                        {"label_entity_id", entity_id(residue)},
                        {"label_seq_id", label_seq_id(residue)},
                        {"pdbx_PDB_ins_code", "?"},
                        {"Cartn_x", io::fixed(sample_.positions[index][0], 3)},
                        {"Cartn_y", io::fixed(sample_.positions[index][1], 3)},
                        {"Cartn_z", io::fixed(sample_.positions[index][2], 3)},
                        {"occupancy", "1.00"},
                        {"B_iso_or_equiv", mean_plddt(index, 1)},
                        {"auth_seq_id", to_string(residue.number)},
                        {"auth_comp_id", text(residue.component)},
                        {"auth_asym_id", asym_id(residue)},
                        {"auth_atom_id", text(atom.name)},
                        {"pdbx_PDB_model_num", "1"}});
    }
  }

  const Complex& complex_;
  const Sample& sample_;
  std::vector<std::span<const Residue>> chains_;
  cif::Block block_;
  std::map<std::string, size_t> tables_;  // Indices in block_.items.
};

}  // namespace

std::string model_cif(const Complex& complex, const Sample& sample, const Provenance& provenance) {
  return Document(complex, sample).write(provenance);
}

}  // namespace stemloop::mol
