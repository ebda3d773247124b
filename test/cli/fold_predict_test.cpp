// Tiny random models: they predict nothing, but every input must reach them, and nothing else may.
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

#include <gmock/gmock.h>
#include <gemmi/mmread_gz.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/seeded_weights.hpp"
#include "weights/fold_model.hpp"
#include "weights/language_model.hpp"

namespace stemloop::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using Row = std::map<std::string, std::string>;

constexpr int kWidth = 32;
constexpr const char* kHairpin = ">hairpin\nGGCGAAAGCC\n";
constexpr const char* kAlignment = ">q\nGGCGAAAGCC\n>a\nGCCGAaAAGGC\n>b\n-GCUUCGGC-\n";

// A formic acid under a code that no dictionary has.
constexpr const char* kComponent = R"(data_MYLIG
_chem_comp.id MYLIG
_chem_comp.type NON-POLYMER
loop_
_chem_comp_atom.comp_id
_chem_comp_atom.atom_id
_chem_comp_atom.type_symbol
_chem_comp_atom.charge
_chem_comp_atom.pdbx_model_Cartn_x_ideal
_chem_comp_atom.pdbx_model_Cartn_y_ideal
_chem_comp_atom.pdbx_model_Cartn_z_ideal
MYLIG C C 0 0.0 0.0 0.0
MYLIG O1 O 0 1.2 0.0 0.0
MYLIG O2 O 0 -0.7 1.1 0.0
loop_
_chem_comp_bond.comp_id
_chem_comp_bond.atom_id_1
_chem_comp_bond.atom_id_2
_chem_comp_bond.value_order
MYLIG C O1 DOUB
MYLIG C O2 SING
)";

weights::FoldModel tiny_model() {
  weights::FoldModel model;
  model.name = "tiny";
  weights::FoldArchitecture& sizes = model.architecture;
  sizes.c_s = sizes.c_z = sizes.c_input = sizes.c_atom = sizes.c_token = sizes.c_fourier = kWidth;
  sizes.atom_heads = sizes.single_heads = sizes.triangle_heads = sizes.diffusion_heads = 2;
  sizes.input_atom_blocks = sizes.atom_blocks = sizes.pairformer_blocks = 1;
  sizes.diffusion_blocks = sizes.confidence_blocks = 1;
  sizes.template_blocks = sizes.msa_blocks = 0;
  model.sampling = {.cycles = 1, .steps = 4, .samples = 2, .gamma0 = 0, .step_scale = 1};
  return model;
}

Words split(const std::string& text, char separator) {
  Words parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

class FoldPredict : public testing::Test {
 protected:
  FoldPredict() { write_model(tiny_model()); }

  [[nodiscard]] std::string path(const std::string& name) const { return scratch_.path(name); }
  void write(const std::string& name, const std::string& text) const { scratch_.write(name, text); }

  void write_model(const weights::FoldModel& model) const {
    const SeededWeights values(manifest_for(weights::fold_layout(model.architecture)));
    weights::write_fold_model(path("model"), model, values.tensors());
  }

  void write_aligned_model() const {
    weights::FoldModel model = tiny_model();
    model.uses_rna_alignments = true;
    model.architecture.msa_blocks = 1;
    write_model(model);
  }

  // Writes the language models "right" and "wrong", and a model that needs the first.
  void write_fused_model() const {
    weights::LanguageModel language{
        "tiny-lm", {.blocks = 1, .width = kWidth, .heads = 2, .ffn_width = kWidth}};
    const Manifest manifest = manifest_for(weights::language_layout(language.architecture));
    weights::write_language_model(path("right"), language, SeededWeights(manifest, 1).tensors());
    weights::write_language_model(path("wrong"), language, SeededWeights(manifest, 2).tensors());
    weights::FoldModel model = tiny_model();
    model.architecture.lm_width = kWidth;
    model.language_model = language.name;
    model.language_model_hash =
        weights::describe_language_model(io::Safetensors(path("right"))).hash;
    write_model(model);
  }

  void add_alignment(const std::string& name, const std::string& text) const {
    ASSERT_EQ(run_tool("rna-msa-prep", {"-", "-o", path("features/" + name + ".msa")}, text).status,
              0);
  }

  [[nodiscard]] Result predict(const std::string& input, Words options = {}) const {
    options.insert(options.end(), {"--model", path("model"), "--device=cpu", "--threads=1",
                                   scratch_.write("input", input), "-o", path("out")});
    return run_tool("rna-fold-predict", options);
  }

  // The best model's atom records, after a run that must succeed.
  [[nodiscard]] std::string atoms_from(const std::string& input, const Words& options = {},
                                       const std::string& target = "hairpin") const {
    const Result result = predict(input, options);
    EXPECT_EQ(result.status, 0) << result.err;
    const std::string text = read_file(path("out/" + target + "/model_1.cif"));
    const size_t start = text.find("\nATOM");
    return text.substr(start, text.find('\n', text.rfind("\nATOM") + 1) - start);
  }

  [[nodiscard]] Row status(size_t target = 0) const {
    const Words lines = split(read_file(path("out/status.tsv")), '\n');
    const Words header = split(lines.at(0), '\t');
    const Words cells = split(lines.at(target + 1) + '\t', '\t');
    Row row;
    for (size_t i = 0; i < header.size(); ++i) row[header[i]] = cells.at(i);
    return row;
  }

  [[nodiscard]] std::set<std::string> files_in(const std::string& folder) const {
    std::set<std::string> names;
    for (const auto& entry : fs::directory_iterator(path(folder)))
      names.insert(entry.path().filename());
    return names;
  }

  [[nodiscard]] nlohmann::json json_in(const std::string& name) const {
    return nlohmann::json::parse(read_file(path("out/" + name)));
  }

  [[nodiscard]] gemmi::Model structure_in(const std::string& name) const {
    return gemmi::read_structure_gz(path("out/" + name)).models.at(0);
  }

 private:
  Scratch scratch_;
};

TEST_F(FoldPredict, WritesRankedModelsThatAgreeWithTheirConfidences) {
  const Result result = predict(kHairpin, {"--samples=3"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(result.out, "");
  EXPECT_TRUE(contains(result.err, "model tiny on cpu"));
  EXPECT_TRUE(contains(result.err, "the backbone is broken in 3 of 3 models"));
  EXPECT_EQ(files_in("out"), (std::set<std::string>{"hairpin", "status.tsv"}));
  EXPECT_EQ(files_in("out/hairpin").size(), 9);

  double better_score = 1;
  for (const int rank : {1, 2, 3}) {
    const auto summary = json_in(cat("hairpin/summary_confidences_", rank, ".json"));
    EXPECT_LE(summary.at("ranking_score").get<double>(), better_score);
    better_score = summary.at("ranking_score");
    const std::vector<double> plddts =
        json_in(cat("hairpin/confidences_", rank, ".json")).at("atom_plddts");
    const gemmi::Model model = structure_in(cat("hairpin/model_", rank, ".cif"));
    std::string sequence;
    size_t atoms = 0;
    for (const gemmi::Residue& residue : model.chains.at(0).residues) {
      sequence += residue.name;
      // Both files round to two decimals.
      for (const gemmi::Atom& atom : residue.atoms)
        EXPECT_NEAR(atom.b_iso, plddts.at(atoms++), 0.011);
    }
    EXPECT_EQ(sequence, "GGCGAAAGCC");
    EXPECT_EQ(atoms, (4 * 23) + (3 * 22) + (3 * 20) + 1);  // G, A, C and the first OP3.
  }

  const gemmi::Model best = structure_in("hairpin/model_1.cif");
  const std::vector<gemmi::Residue>& residues = best.chains.at(0).residues;
  int breaks = 0;
  for (size_t i = 1; i < residues.size(); ++i) {
    const gemmi::Position end = residues[i - 1].find_atom("O3'", '*')->pos;
    breaks += end.dist(residues[i].find_atom("P", '*')->pos) > 2 ? 1 : 0;
  }
  Row row = status();
  EXPECT_EQ((Words{row["status"], row["model"], row["seeds"], row["backbone_breaks"]}),
            (Words{"ok", "tiny", "101", cat(breaks)}));
}

TEST_F(FoldPredict, DrawsFollowSeedAndContentButNotNameOrOrder) {
  const std::string alone = atoms_from(kHairpin);
  EXPECT_EQ(atoms_from(">first\nGGAUCC\n>renamed\nggcgaaagcc\n", {"--seed=101"}, "renamed"), alone);
  EXPECT_NE(atoms_from(kHairpin, {"--seed=7"}), alone);
}

TEST_F(FoldPredict, BadTargetsDoNotCostTheOthers) {
  const Result result =
      predict(">gap\nGG-CC\n>large\n" + std::string(3000, 'G') + "\n>huge\n" +
                  std::string(20'001, 'G') + "\n>../up\nGGAUCC\n>status.tsv\nGGAUCC\n",
              {"--max-memory=1"});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "3 of 5 targets failed"));
  EXPECT_TRUE(contains(status(0)["message"], "position 3 is '-'"));
  EXPECT_TRUE(contains(status(1)["message"], "GB of memory"));
  EXPECT_TRUE(contains(status(2)["message"], "over the limit"));
  EXPECT_EQ(status(2)["status"], "failed");
  EXPECT_EQ(status(3)["name"], "../up");
  EXPECT_EQ(files_in("out"),
            (std::set<std::string>{"status.tsv", status(3)["target"], "status.tsv_2"}));
}

TEST_F(FoldPredict, BatchesChangeOnlyRoundingAndSurviveABadTarget) {
  const std::string targets = ">a\nGGAUCC\n>bad\nGG-CC\n>b\nGGCGAAAGCCAUAU\n>c\nGC\n>d\nGGCAUCC\n";
  const auto scores = [&](const Words& options) {
    EXPECT_TRUE(contains(predict(targets, options).err, "1 of 5 targets failed"));
    std::vector<double> values;
    for (const int row : {0, 2, 3, 4}) values.push_back(std::stod(status(row)["plddt"]));
    return values;
  };
  // One unit in the table's last place.
  EXPECT_THAT(scores({"--batch-tokens=45"}),
              testing::Pointwise(testing::DoubleNear(0.011), scores({})));
}

TEST_F(FoldPredict, TheFastPresetCapsTheWorkButNeverAddsToIt) {
  EXPECT_TRUE(contains(predict(kHairpin, {"--preset=fast"}).err, "1 cycles, 4 steps"));
  weights::FoldModel model = tiny_model();
  model.sampling = {};
  write_model(model);
  EXPECT_TRUE(contains(predict(kHairpin, {"--preset=fast"}).err, "4 cycles, 20 steps"));
}

TEST_F(FoldPredict, ARerunLeavesNoStaleModelsAndKeepsTheUsersFiles) {
  ASSERT_EQ(predict(kHairpin).status, 0);
  write("out/hairpin/model_1_relaxed.pdb", "mine");
  write("out/.partial-hairpin/model_9.cif", "from a run that was killed");
  ASSERT_EQ(predict(kHairpin, {"--samples=1", "--format=pdb"}).status, 0);
  EXPECT_EQ(files_in("out/hairpin"),
            (std::set<std::string>{"model_1.pdb", "summary_confidences_1.json",
                                   "confidences_1.json", "model_1_relaxed.pdb"}));
  EXPECT_EQ(structure_in("hairpin/model_1.pdb").chains.at(0).residues.size(), 10);

  EXPECT_TRUE(contains(predict(">hairpin\nGG-CC\n").err, "earlier run's models were moved"));
  EXPECT_EQ(files_in("out/hairpin"), std::set<std::string>{"model_1_relaxed.pdb"});
  EXPECT_TRUE(fs::exists(path("out/.previous-hairpin/model_1.pdb")));
  ASSERT_EQ(predict(kHairpin).status, 0);
  EXPECT_EQ(files_in("out"), (std::set<std::string>{"hairpin", "status.tsv"}));
}

TEST_F(FoldPredict, AModelNotTrainedWithAlignmentsSaysSoUnlessForced) {
  add_alignment("any-name", kAlignment);
  const std::string features = "--features=" + path("features");
  const std::string without = atoms_from(kHairpin);
  EXPECT_TRUE(contains(predict(kHairpin, {features, "--quiet"}).err, "leaves them out"));
  EXPECT_EQ(status()["alignment_depth"], "0");
  EXPECT_NE(atoms_from(kHairpin, {features, "--msa=force"}), without);
  EXPECT_EQ(status()["alignment_depth"], "3");
}

TEST_F(FoldPredict, AMissingOrForeignAlignmentFailsItsTargetUnlessOptional) {
  write_aligned_model();
  add_alignment("other", kAlignment);
  const std::string features = "--features=" + path("features");
  const std::string batch = cat(kHairpin, ">other\nGGCGAUAGCC\n>bare\nGGAUCC\n");
  EXPECT_EQ(predict(batch, {features}).status, 1);
  EXPECT_EQ(status(0)["alignment_depth"], "3");
  EXPECT_TRUE(contains(status(1)["message"], "position 6 is A, expected U"));
  EXPECT_TRUE(contains(status(2)["message"], "--msa optional"));

  EXPECT_TRUE(contains(predict(batch, {features, "--msa=optional"}).err, "predicting without it"));
  EXPECT_EQ((Words{status(0)["alignment_depth"], status(1)["alignment_depth"]}), (Words{"3", "0"}));
  EXPECT_EQ(predict(batch, {features, "--msa=off"}).status, 0);
  EXPECT_EQ(status(0)["alignment_depth"], "0");

  add_alignment("rival", ">q\nGGCGAAAGCC\n");
  EXPECT_TRUE(contains(predict(kHairpin, {features}).err, "are different alignments"));
}

TEST_F(FoldPredict, AJobsAlignmentEqualsAPreparedOneAndDamageIsNeverExcused) {
  write_aligned_model();
  const std::string job = R"([{"name": "hairpin", "sequences": [
    {"rnaSequence": {"sequence": "GGCGAAAGCC", "unpairedMsaPath": "hairpin.a3m"}}]}])";
  EXPECT_TRUE(contains(predict(job).err, "no such alignment file"));
  write("hairpin.a3m", kAlignment);
  add_alignment("hairpin", kAlignment);
  EXPECT_EQ(atoms_from(job), atoms_from(kHairpin, {"--features", path("features")}));
  write("hairpin.a3m", cat(kAlignment, ">cut\nGG"));
  EXPECT_EQ(predict(job, {"--msa=optional"}).status, 1);
}

TEST_F(FoldPredict, EmbeddingsAreSuppliedOrComputedButNeverFromTheWrongModel) {
  write_fused_model();
  const auto embed = [&](const std::string& model) {
    return run_tool(
               "rna-embed",
               {"--model", path(model), "--device=cpu", "--threads=1", "-", "-o", path("features")},
               ">another-name\nGGCGAAAGCC\n")
        .status;
  };
  EXPECT_TRUE(contains(predict(kHairpin).err, "run `rna-embed --model tiny-lm " + path("input")));
  EXPECT_TRUE(contains(predict(kHairpin, {"--lm", path("wrong")}).err, "was trained with tiny-lm"));
  const std::string computed = atoms_from(kHairpin, {"--lm", path("right")});

  ASSERT_EQ(embed("wrong"), 0);
  EXPECT_TRUE(contains(predict(kHairpin, {"--features", path("features")}).err,
                       "another-name.emb: was made by the language model"));
  ASSERT_EQ(embed("right"), 0);
  EXPECT_EQ(atoms_from(kHairpin, {"--features", path("features")}), computed);
  EXPECT_EQ(status()["language_model"], "tiny-lm");
}

TEST_F(FoldPredict, AComplexKeepsItsChainsSeedsAndOwnComponents) {
  write_aligned_model();
  nlohmann::json job = nlohmann::json::parse(R"({"name": "mix", "modelSeeds": [5, 6], "sequences": [
    {"rna": {"id": "R", "sequence": "GCUAG",
             "modifications": [{"modificationType": "PSU", "basePosition": 3}]}},
    {"protein": {"id": "P", "sequence": "MKSAY", "pairedMsa": ">q\nMKSAY\n>a\nMRSAY\n",
                 "unpairedMsa": ">q\nMKSAY\n>a\nMRSAY\n>b\nMKT-Y\n"}},
    {"dna": {"id": ["D", "E"], "sequence": "AT"}},
    {"ligand": {"id": "L", "ccdCodes": ["MYLIG"]}}, {"ligand": {"id": "M", "ccdCodes": ["MG"]}}],
    "bondedAtomPairs": [[["R", 2, "O2'"], ["L", 1, "C"]]]})");
  EXPECT_TRUE(contains(predict(job.dump()).err, "--components"));
  write("ligand.cif", kComponent);
  const std::string from_option =
      atoms_from(job.dump(), {"--components", path("ligand.cif")}, "mix");
  job["userCCD"] = kComponent;
  EXPECT_EQ(atoms_from(job.dump(), {}, "mix"), from_option);

  std::string contents;
  for (const gemmi::Chain& chain : structure_in("mix/model_4.cif").chains) {
    contents += chain.name + ":";
    for (const gemmi::Residue& residue : chain.residues) contents += residue.name + " ";
  }
  EXPECT_EQ(contents, "R:G C PSU A G P:MET LYS SER ALA TYR D:DA DT E:DA DT L:MYLIG M:MG ");
  EXPECT_EQ(json_in("mix/summary_confidences_1.json").at("chain_pair_iptm").size(), 6);
  EXPECT_EQ((Words{status()["seeds"], status()["chain_depths"]}), (Words{"5 6", "P=3"}));
  EXPECT_TRUE(contains(predict(job.dump(), {"--seed=9"}).err, "in place of the job's modelSeeds"));
  EXPECT_EQ((Words{status()["seeds"], status()["models"]}), (Words{"9", "2"}));
}

TEST_F(FoldPredict, ThePaperPresetYieldsToSingleOptions) {
  const Result result = predict(">a\nGC\n", {"--steps=3", "--preset=paper"});
  EXPECT_TRUE(contains(result.err, "10 cycles, 3 steps, 5 samples"));
  EXPECT_EQ(json_in("a/summary_confidences_5.json").at("num_recycles"), 10);
}

TEST_F(FoldPredict, BadUsageAndUnreadableInputsLeaveNoOutput) {
  EXPECT_EQ(predict(kHairpin, {"--samples=0"}).status, 2);
  EXPECT_EQ(predict(kHairpin, {"--seed=-1"}).status, 2);
  EXPECT_EQ(predict(kHairpin, {"--features", path("absent")}).status, 1);
  EXPECT_EQ(predict("{\"name\": ").status, 1);
  write("raw/hairpin.a3m", kAlignment);
  const Result mixed_up = run_tool(
      "rna-fold-predict", {"--features", path("raw"), path("raw/hairpin.a3m"), "-o", path("out")});
  EXPECT_TRUE(contains(mixed_up.err, "not used; convert it first"));
  EXPECT_TRUE(contains(mixed_up.err, "an alignment is not a target"));
  EXPECT_FALSE(fs::exists(path("out")));
}

}  // namespace
}  // namespace stemloop::test
