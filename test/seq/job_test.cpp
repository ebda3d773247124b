#include "seq/job.hpp"

#include <gtest/gtest.h>

#include "core/text.hpp"
#include "seq/sequence.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::seq {
namespace {

using test::contains;
using test::error_from;

std::vector<Job> jobs_of(const std::string& text) {
  const test::Scratch scratch;
  return read_jobs(scratch.write("job.json", text));
}

std::string summarise(const Job& job) {
  std::string text;
  for (const Entity& entity : job.entities) {
    text += join(entity.chain_ids, "") + " " + name_of(entity.molecule) + " " + entity.sequence +
            join(entity.components, "+");
    for (const auto& [position, code] : entity.modifications) {
      text += " " + code + "@" + std::to_string(position);
    }
    text += "; ";
  }
  for (const auto& [first, second] : job.bonds) {
    for (const AtomAddress& end : {first, second}) {
      text += end.chain_id + std::to_string(end.position) + end.atom + " ";
    }
  }
  return text;
}

TEST(Job, AllDialectsGiveTheSameJob) {
  const std::string protenix_entities = R"("sequences": [
    {"rnaSequence": {"sequence": "gcta", "count": 2,
                     "modifications": [{"modificationType": "CCD_PSU", "basePosition": 3}]}},
    {"proteinChain": {"sequence": "MKS", "count": 1,
                      "modifications": [{"ptmType": "CCD_SEP", "ptmPosition": 3}]}},
    {"dnaSequence": {"sequence": "GATC"}}, {"ligand": {"ligand": "CCD_NAG_BMA", "count": 2}},
    {"ion": {"ion": "Mg", "count": 1}}])";
  const std::string old_spelling =
      R"([{"name": "x", )" + protenix_entities + R"(, "covalent_bonds": [
    {"left_entity": 1, "left_position": 2, "left_atom": "O2'",
     "right_entity": 4, "right_position": 1, "right_atom": "C1"}]}])";
  const std::string new_spelling =
      R"([{"name": "x", )" + protenix_entities + R"(, "covalent_bonds": [
    {"entity1": "1", "copy1": 1, "position1": "2", "atom1": "O2'",
     "entity2": "4", "copy2": 1, "position2": "1", "atom2": "C1"},
    {"entity1": 1, "copy1": 2, "position1": 2, "atom1": "O2'",
     "entity2": 4, "copy2": 2, "position2": 1, "atom2": "C1"}], "constraint": {"contact": []}}])";
  const std::string alphafold =
      R"({"name": "x", "dialect": "alphafold3", "version": 2, "sequences": [
    {"rna": {"id": ["A", "B"], "sequence": "GCUA", "unpairedMsa": null,
             "modifications": [{"modificationType": "PSU", "basePosition": 3}]}},
    {"protein": {"id": "C", "sequence": "MKS", "templates": [], "description": "a peptide",
                 "modifications": [{"ptmType": "SEP", "ptmPosition": 3}]}},
    {"dna": {"id": "D", "sequence": "GATC"}}, {"ligand": {"id": ["E", "F"], "ccdCodes": ["NAG", "BMA"]}},
    {"ligand": {"id": "G", "ccdCodes": ["MG"]}}], "userCCD": null,
    "bondedAtomPairs": [[["A", 2, "O2'"], ["E", 1, "C1"]], [["B", 2, "O2'"], ["F", 1, "C1"]]]})";
  for (const std::string& text : {old_spelling, new_spelling, alphafold}) {
    EXPECT_EQ(summarise(jobs_of(text).at(0)),
              "AB RNA GCUA PSU@3; C protein MKS SEP@3; D DNA GATC; EF ligand NAG+BMA; "
              "G ligand MG; A2O2' E1C1 B2O2' F1C1 ");
  }
}

TEST(Job, ServerJobsGiveSeedsAsTextAndSayThatTemplatesAreNotSearched) {
  testing::internal::CaptureStderr();
  const Job job = jobs_of(R"([{"name": "s", "modelSeeds": ["4000000000", 7], "sequences": [
    {"proteinChain": {"sequence": "MKS", "glycans": [], "useStructureTemplate": true}}],
    "dialect": "alphafoldserver", "version": 1}])")
                      .at(0);
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(), "no template search"));
  EXPECT_EQ(job.seeds, (std::vector<uint64_t>{4'000'000'000, 7}));
}

TEST(Job, UnnamedChainsTakeTheFreeLetters) {
  const Job job = jobs_of(R"(/* comments pass */ {"sequences": [{"ion": {"ion": "K", "count": 27}},
                                            {"rna": {"id": "B", "sequence": "G"}}]})")
                      .at(0);
  EXPECT_EQ(join(job.entities[0].chain_ids, ""), "ACDEFGHIJKLMNOPQRSTUVWXYZAAAB");
}

TEST(Job, PathsStartAtTheJobsFolder) {
  const test::Scratch scratch;
  scratch.write("jobs/old/pairing.a3m", ">q\nMKS\n");
  const Job job = read_jobs(scratch.write("jobs/a.json", R"({"userCCDPath": "my.cif", "sequences": [
    {"rna": {"sequence": "GG", "unpairedMsaPath": "m/a.a3m"}},
    {"rna": {"sequence": "GG", "unpairedMsaPath": "/b.a3m"}},
    {"rna": {"sequence": "GG", "unpairedMsa": ">q\nGG\n"}},
    {"rna": {"sequence": "GG", "unpairedMsa": ""}},
    {"proteinChain": {"sequence": "MKS", "msa": {"precomputed_msa_dir": "old"}}}]})"))
                      .at(0);
  const AlignmentSource none;
  EXPECT_EQ(job.components_path, scratch.path("jobs/my.cif"));
  EXPECT_EQ(job.entities[0].alignment.value_or(none).path, scratch.path("jobs/m/a.a3m"));
  EXPECT_EQ(job.entities[1].alignment.value_or(none).path, "/b.a3m");
  EXPECT_EQ(job.entities[2].alignment.value_or(none).text, ">q\nGG\n");
  EXPECT_TRUE(job.entities[3].declines_alignment);
  EXPECT_EQ(job.entities[4].paired_alignment.value_or(none).path,
            scratch.path("jobs/old/pairing.a3m"));
}

TEST(Job, NothingIsSilentlyIgnored) {
  const auto entity = [](const std::string& text) { return R"({"sequences": [)" + text + "]}"; };
  const auto with = [](const std::string& text) {
    return R"({"sequences": [{"rna": {"sequence": "GGAC", "count": 2}}, {"ion": {"ion": "K"}}], )" +
           text + "}";
  };
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {entity(R"({"rna": {"sequence": "G", "unpairedMSAPath": "a"}})"),
            "sequences[0].rna: unknown key 'unpairedMSAPath'; did you mean 'unpairedMsaPath'?"},
           {entity(R"({"rnaSequnce": {"sequence": "G"}})"), "did you mean 'rnaSequence'"},
           {entity(R"({"rna": {"sequence": "G", "sequence": "C"}})"), "appears twice"},
           {entity(R"({"rna": {"sequence": "G"}, "ion": {"ion": "K"}})"), "one molecule"},
           {entity(R"({"rna": {"count": 1}})"), "\"sequence\" is missing"},
           {entity(R"({"rna": {"sequence": 5}})"), "expected text"},
           {entity(R"({"rna": {"sequence": "G", "count": 0}})"), "from 1 to 10000, found 0"},
           {entity(R"({"rna": {"sequence": "G", "count": 1.5}})"), "found 1.5"},
           {entity(R"({"rna": {"sequence": "G", "count": 2, "id": "A"}})"), "\"count\" is 2"},
           {entity(R"({"rna": {"sequence": "G", "id": ["A", "A"]}})"), "used twice"},
           {entity(R"({"rna": {"sequence": "G", "unpairedMsa": ">", "unpairedMsaPath": "a"}})"),
            "not both"},
           {entity(R"({"rna": {"sequence": "GG",
                       "modifications": [{"modificationType": "PSU", "basePosition": 3}]}})"),
            "from 1 to 2, found 3"},
           {entity(R"({"protein": {"sequence": "GGACUUCG"}})"), "looks like RNA"},
           {entity(R"({"protein": {"sequence": "M", "templates": [{}]}})"), "templates are not"},
           {entity(R"({"proteinChain": {"sequence": "M", "glycans": [{}]}})"), "as a ligand"},
           {entity(R"({"ligand": {"ligand": "CC(=O)O"}})"), "--components"},
           {entity(R"({"ligand": {"ligand": "FILE_a.sdf"}})"), "--components"},
           {entity(R"({"ligand": {"smiles": "CCO"}})"), "--components"},
           {entity(""), "the list is empty"},
           {with(R"("constraint": {"contact": [{"entity1": 1}]})"), "constraints are not"},
           {with(R"("version": 9)"), "versions up to"},
           {with(R"("modelSeeds": [1, 1])"), "listed twice"},
           {with(R"("bondedAtomPairs": [[["A", 1, "P"], ["Z", 1, "K"]]])"), "no chain Z"},
           {with(R"("covalent_bonds": [{"entity1": 1, "position1": 1, "atom1": "P",
                                        "entity2": 2, "position2": 1, "atom2": "K"}])"),
            "cannot join 2 copies to 1"},
           {"\n\n{\"name\": \"a\",\n\n}", "line 5"},
           {std::string(100, '['), "nested more than"},
           {"[]", "no jobs"}}) {
    const std::string& input = text;
    EXPECT_TRUE(contains(error_from([&] { jobs_of(input); }), cause));
  }
}

TEST(Job, ABadJobOrRecordDoesNotCostTheOthers) {
  const test::Scratch scratch;
  for (const char* text : {">bad\nGG-C\n>good\nGGAC\n",
                           R"([{"name": "bad", "sequence": []},
                               {"name": "good", "sequences": [{"rna": {"sequence": "GGAC"}}]}])"}) {
    const std::vector<BatchEntry> batch = read_batch(scratch.write("batch", text));
    ASSERT_EQ(batch.size(), 2);
    EXPECT_EQ(batch[0].job.name, "bad");
    EXPECT_TRUE(contains(batch[0].fault, " bad"));
    EXPECT_EQ(batch[1].fault, "");
    EXPECT_EQ(summarise(batch[1].job), "A RNA GGAC; ");
  }
}

}  // namespace
}  // namespace stemloop::seq
