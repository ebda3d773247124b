#include <gmock/gmock.h>

#include <gemmi/mmread_gz.hpp>
#include <gemmi/model.hpp>
#include <gemmi/read_cif.hpp>
#include <nlohmann/json.hpp>

#include "mol/backbone.hpp"
#include "mol/confidence_json.hpp"
#include "mol/jobs.hpp"
#include "mol/model_writer.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::mol {
namespace {

using nlohmann::json;
using test::build;
using test::contains;
using test::error_from;
using test::ligand;
using test::polymer;
using test::rna;

// Atom i is at (i, -i/8, 2.5). pLDDT is 0.5 in the first residue and 0.25 in the others. The
// alignment error of tokens i and j is i + j/100 + 1.
Sample sample_for(const Complex& complex) {
  Sample sample;
  for (const Atom& atom : complex.atoms) {
    const auto index = static_cast<float>(sample.positions.size());
    sample.positions.push_back({index, -index / 8, 2.5});
    sample.atom_plddt.push_back(complex.tokens[atom.token].residue == 0 ? 0.5 : 0.25);
  }
  for (int row = 0; row < std::ssize(complex.tokens); ++row) {
    for (int column = 0; column < std::ssize(complex.tokens); ++column) {
      sample.pae.push_back(static_cast<float>(row + (column / 100.0) + 1));
    }
  }
  sample.pde.assign(sample.pae.size(), 0.126);
  return sample;
}

Complex mixed_complex() {
  return build({rna("GUC", "A", {{2, "PSU"}}), polymer(seq::Molecule::kDna, "AT", {"B", "C"}),
                ligand({"ACT"}, "D"), ligand({"NAG", "NAG"}, "E"), ligand({"MG"}, "F")},
               {{{"A", 1, "O2'"}, {"D", 1, "CH3"}}, {{"E", 1, "O4"}, {"E", 2, "C1"}}});
}

void expect_same_atoms(const gemmi::Structure& structure, const Complex& complex,
                       const Sample& sample) {
  size_t index = 0;
  for (const gemmi::const_CRA site : structure.first_model().all()) {
    const Atom& atom = complex.atoms.at(index);
    const Residue& residue = complex.residues[complex.tokens[atom.token].residue];
    EXPECT_EQ(
        std::tie(site.chain->name, site.residue->name, site.residue->seqid.num.value,
                 site.atom->name),
        std::tie(complex.chains[residue.chain].id, residue.component, residue.number, atom.name));
    EXPECT_EQ(site.atom->element.atomic_number(), atom.element);
    const auto& [x, y, z] = sample.positions[index];
    EXPECT_LT(site.atom->pos.dist({x, y, z}), 1e-3);
    EXPECT_EQ(site.atom->b_iso, 100 * sample.atom_plddt[index++]);
  }
  EXPECT_EQ(index, complex.atoms.size());
}

TEST(ModelWriter, BothFormatsReadBackWithTheirSequencesAndBonds) {
  const Complex complex = mixed_complex();
  const Sample sample = sample_for(complex);
  const Provenance provenance{"target", "1.0", "bundled"};
  const test::Scratch scratch;
  for (const std::string& path : {scratch.write("m.cif", model_cif(complex, sample, provenance)),
                                  scratch.write("m.pdb", model_pdb(complex, sample, provenance))}) {
    SCOPED_TRACE(path);
    const gemmi::Structure structure = gemmi::read_structure_gz(path);
    expect_same_atoms(structure, complex, sample);
    EXPECT_THAT(structure.entities.at(0).full_sequence, testing::ElementsAre("G", "PSU", "C"));
    ASSERT_EQ(structure.connections.size(), 2U);
    EXPECT_EQ(structure.connections[0].partner1.str(), "A/G 1/O2'");
    EXPECT_EQ(structure.connections[1].partner2.str(), "E/NAG 2/C1");
  }
}

TEST(ModelWriter, ModelCifHoldsMeanPlddtOutOfAHundred) {
  const Complex complex = build({rna("GC")});
  auto document = gemmi::cif::read_string(model_cif(complex, sample_for(complex), {}));
  gemmi::cif::Block& block = document.sole_block();
  // (24 * 50 + 20 * 25) / 44
  EXPECT_EQ(block.find_values("_ma_qa_metric_global.metric_value").at(0), "38.64");
  EXPECT_EQ(block.find_values("_ma_qa_metric_local.metric_value").at(0), "50.00");
  EXPECT_EQ(block.find_values("_ma_qa_metric_local.metric_value").at(1), "25.00");
}

TEST(ModelWriter, NoNameBreaksAFile) {
  const Complex complex = build({rna("GC")});
  const Sample sample = sample_for(complex);
  const test::Scratch scratch;
  for (const std::string name : {"", "?", "loop_", "data_x", "_tag", "#1", "; a", "it's \"so\" ",
                                 "a\n;\nATOM      1  P     G A   9\r\nEND", "\xff\xfe"}) {
    SCOPED_TRACE(name);
    const Provenance provenance{name, name, name, name, name};
    const gemmi::Structure cif =
        gemmi::read_structure_gz(scratch.write("m.cif", model_cif(complex, sample, provenance)));
    expect_same_atoms(cif, complex, sample);
    EXPECT_EQ(cif.get_info("_struct.title").size(), name.size());
    const std::string pdb = scratch.write("m.pdb", model_pdb(complex, sample, provenance));
    expect_same_atoms(gemmi::read_structure_gz(pdb), complex, sample);
  }
}

TEST(ModelWriter, PdbRefusesWhatItsColumnsCannotHold) {
  const auto fault = [](const Complex& complex) {
    return error_from([&] { require_pdb_fits(complex); });
  };
  EXPECT_TRUE(contains(fault(build({rna("GC", "AB")})), "chain id AB; write mmCIF instead"));
  EXPECT_TRUE(contains(fault(build({rna(std::string(5000, 'C'))})), "100001 atoms"));
  Complex complex = build({rna("GC")});
  Sample sample = sample_for(complex);
  sample.positions[3][1] = -1000;
  EXPECT_TRUE(contains(error_from([&] { model_pdb(complex, sample, {}); }), "coordinate -1000"));
  complex.residues[0].component = "A1ABC";
  EXPECT_TRUE(contains(fault(complex), "code A1ABC"));
}

TEST(ConfidenceJson, EachProgramsKeysAreOnItsScale) {
  const Complex complex = build({rna("GC"), ligand({"MG"}, "a\"b")});
  const json full =
      json::parse(full_json(complex, sample_for(complex), {1, 0.5, 0, 0.5, 1, 0.004, 0, 0.004, 1}));
  EXPECT_EQ(full["atom_plddts"][0], 50);
  EXPECT_EQ(full["atom_plddt"][44], 0.25);
  EXPECT_EQ(full["atom_chain_ids"][44], "a\"b");
  EXPECT_EQ(full["atom_to_token_idx"][24], 1);
  EXPECT_EQ(full["token_res_ids"], json({1, 2, 1}));
  EXPECT_EQ(full["token_asym_id"], json({0, 0, 1}));
  EXPECT_EQ(full["token_has_frame"], json({true, true, false}));
  EXPECT_EQ(full["pae"][1], json({2, 2.01, 2.02}));
  EXPECT_EQ(full["token_pair_pae"], full["pae"]);
  EXPECT_EQ(full["token_pair_pde"][0][0], 0.13);
  EXPECT_EQ(full["contact_probs"][1], json({0.5, 1, 0}));
}

TEST(ConfidenceJson, TheSummaryIsNullWhereNothingWasMeasured) {
  const Complex complex = build({rna("GC"), ligand({"MG"}, "B")});
  Sample sample = sample_for(complex);
  sample.summary = {.plddt = 71.256, .ptm = 0.4, .chain_pair_iptm = {0, 0.3, 0.3, 0}};
  const json summary = json::parse(summary_json(complex, sample, 10));
  EXPECT_EQ(summary["plddt"], 71.26);
  EXPECT_EQ(summary["ptm"], 0.4);
  EXPECT_EQ(summary["chain_pair_iptm"], json::parse("[[0, 0.3], [0.3, 0]]"));
  EXPECT_EQ(summary["chain_pair_pae_min"], json::parse("[[1, 1.02], [null, null]]"));
  EXPECT_EQ(summary["fraction_disordered"], 0);
  EXPECT_EQ(summary["backbone_breaks"][0]["after_residue"], 1);

  const Complex peptide = build({polymer(seq::Molecule::kProtein, "GG", {"A"})});
  EXPECT_TRUE(json::parse(summary_json(peptide, sample_for(peptide), 10))
                  .at("fraction_disordered")
                  .is_null());
}

TEST(Backbone, ListsOnlyLongAndShortLinksWithinAChain) {
  const Complex complex = build({rna("GCA"), rna("UU", "B")});
  std::vector<Point> positions(complex.atoms.size());
  positions[find_atom(complex, complex.residues[1], "P")] = {1.6, 0, 0};
  positions[find_atom(complex, complex.residues[2], "P")] = {0, 3, 4};
  positions[find_atom(complex, complex.residues[3], "P")] = {9, 9, 9};
  positions[find_atom(complex, complex.residues[4], "P")] = {1, 0, 0};
  const std::vector<BackboneBreak> breaks = backbone_breaks(complex, positions);
  ASSERT_EQ(breaks.size(), 2U);
  EXPECT_EQ(breaks[1].residue, 3);
  EXPECT_FLOAT_EQ(breaks[1].distance, 1);
  EXPECT_EQ(breaks[0].residue, 1);
  EXPECT_FLOAT_EQ(breaks[0].distance, 5);
}

}  // namespace
}  // namespace stemloop::mol
