// build_complex() and align_tokens() against the features that Protenix itself made.
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <numbers>

#include "io/safetensors.hpp"
#include "mol/dictionary.hpp"
#include "mol/token_alignment.hpp"
#include "seq/alignment_reader.hpp"
#include "support/files.hpp"

namespace stemloop::mol {
namespace {

namespace fs = std::filesystem;
using Numbers = std::vector<double>;
using Features = std::map<std::string, Numbers>;

Numbers numbers(const io::TensorView& tensor) {
  const auto widen = [](auto values) { return Numbers(values.begin(), values.end()); };
  if (tensor.dtype == io::Dtype::kF32) return widen(tensor.as<float>());
  return tensor.dtype == io::Dtype::kI64 ? widen(tensor.as<int64_t>())
                                         : widen(tensor.as<uint8_t>());
}

void add_one_hot(Numbers& values, int index, int classes) {
  for (int value = 0; value < classes; ++value) values.push_back(value == index ? 1 : 0);
}

void add_token_features(const Complex& complex, Features& features) {
  const size_t tokens = complex.tokens.size();
  features["pae_rep_atom_mask"].resize(complex.atoms.size());
  features["distogram_rep_atom_mask"].resize(complex.atoms.size());
  for (const Token& token : complex.tokens) {
    const Residue& residue = complex.residues[token.residue];
    features["residue_index"].push_back(residue.number);
    features["asym_id"].push_back(residue.chain);
    features["entity_id"].push_back(complex.chains[residue.chain].entity);
    features["sym_id"].push_back(complex.chains[residue.chain].copy);
    add_one_hot(features["restype"], residue.type, seq::kResidueTypes);
    features["has_frame"].push_back(token.has_frame ? 1 : 0);
    for (const int atom : token.frame) features["frame_atom_index"].push_back(atom);
    features["pae_rep_atom_mask"][token.centre_atom] = 1;
    features["distogram_rep_atom_mask"][token.distogram_atom] = 1;
  }
  Numbers& bonds = features["token_bonds"] = Numbers(tokens * tokens);
  for (const auto& [first, second] : complex.token_bonds) {
    bonds[(first * tokens) + second] = bonds[(second * tokens) + first] = 1;
  }
  std::vector<IndexPair> pairs = complex.ligand_polymer_bonds;
  for (const auto& [first, second] : complex.ligand_polymer_bonds) pairs.push_back({second, first});
  std::ranges::sort(pairs);
  Numbers& listed = features["bond_pairs"];
  for (const IndexPair& pair : pairs) listed.insert(listed.end(), pair.begin(), pair.end());
}

void add_atom_features(const Complex& complex, const io::Safetensors& fixture, Features& features) {
  const Numbers rotations = numbers(fixture.tensor("random.ref_rotation"));
  const Numbers shifts = numbers(fixture.tensor("random.ref_translation"));
  for (const Atom& atom : complex.atoms) {
    const int residue = complex.tokens[atom.token].residue;
    features["atom_to_token_idx"].push_back(atom.token);
    features["atom_to_tokatom_idx"].push_back(atom.slot);
    features["ref_space_uid"].push_back(residue);
    features["ref_charge"].push_back(atom.charge);
    features["ref_mask"].push_back(atom.has_reference ? 1 : 0);
    add_one_hot(features["ref_element"], atom.element - 1, 128);
    for (const char letter : (atom.name + "   ").substr(0, 4)) {
      add_one_hot(features["ref_atom_name_chars"], letter - ' ', 64);
    }
    for (int row = 0; row < 3; ++row) {
      double moved = 0;
      for (int axis = 0; axis < 3; ++axis) {
        moved += rotations.at((9 * residue) + (3 * row) + axis) *
                 (atom.reference[axis] + shifts.at((3 * residue) + axis));
      }
      features["ref_pos"].push_back(moved);
    }
  }
}

void add_alignment_features(const seq::Job& job, const Complex& complex, int generation,
                            Features& features) {
  std::vector<seq::Alignment> alignments(job.entities.size());
  std::vector<const seq::Alignment*> by_entity(job.entities.size());
  for (size_t index = 0; index < job.entities.size(); ++index) {
    const seq::Entity& entity = job.entities[index];
    if (!entity.alignment) continue;
    alignments[index] = seq::read_alignment(
        *entity.alignment, {.molecule = entity.molecule, .thymine_is_unknown = true});
    by_entity[index] = &alignments[index];
  }
  const TokenAlignment aligned = align_tokens(complex, by_entity, generation);
  features["msa"].assign(aligned.types.begin(), aligned.types.end());
  features["profile"].assign(aligned.profile.begin(), aligned.profile.end());
  features["deletion_mean"].assign(aligned.deletion_mean.begin(), aligned.deletion_mean.end());
  for (const double count : aligned.insertions) {
    features["deletion_value"].push_back(2 / std::numbers::pi * std::atan(count / 3));
  }
}

// Upstream gives a trailing ion the alignment column of the residue before it. We do not.
void undo_ion_bug(const Complex& complex, const std::string& name, Numbers& expected) {
  const size_t tokens = complex.tokens.size();
  if (complex.residues.back().component != "MG") return;
  if (name == "msa") {
    for (size_t cell = tokens - 1; cell < expected.size(); cell += tokens) {
      expected[cell] = seq::kUnknownType;
    }
  } else if (name == "profile") {
    expected.resize((tokens - 1) * seq::kResidueTypes);
    add_one_hot(expected, seq::kUnknownType, seq::kResidueTypes);
  }
}

void expect_same_features(const fs::path& path, const Dictionary& dictionary) {
  SCOPED_TRACE(path);
  const io::Safetensors fixture(path);
  const std::string input = nlohmann::json::parse(fixture.value("about")).at("input");
  const int generation =
      nlohmann::json::parse(test::read_file(path.parent_path() / "config.json")).at("generation");
  const seq::Job job =
      seq::read_jobs(test::shared_path("reference/protenix/inputs/" + input)).at(0);
  Complex complex = build_complex(job, dictionary, generation);
  const auto moved = fixture.tensor("feature.ref_pos").as<Point>();
  ASSERT_EQ(moved.size(), complex.atoms.size());
  choose_frames(complex, moved);

  Features features;
  add_token_features(complex, features);
  add_atom_features(complex, fixture, features);
  add_alignment_features(job, complex, generation, features);
  for (const auto& [name, actual] : features) {
    Numbers expected = numbers(fixture.tensor("feature." + name));
    undo_ion_bug(complex, name, expected);
    ASSERT_EQ(actual.size(), expected.size()) << name;
    double largest = 1;
    double worst = 0;
    for (size_t index = 0; index < actual.size(); ++index) {
      largest = std::max(largest, std::abs(expected[index]));
      worst = std::max(worst, std::abs(actual[index] - expected[index]));
    }
    // Float32 rounding; for integers this demands equality.
    EXPECT_LE(worst, 1e-6 * largest) << name;
  }
}

TEST(Features, MatchEveryFixtureWithEitherDictionary) {
  SKIP_WITHOUT_SHARED("reference/protenix");
  const Dictionary built_in;
  const Dictionary upstream({test::shared_path("reference/protenix/inputs/components.cif")});
  int fixtures = 0;
  for (const auto& entry :
       fs::recursive_directory_iterator(test::shared_path("reference/protenix"))) {
    if (entry.path().extension() != ".safetensors") continue;
    expect_same_features(entry.path(), built_in);
    expect_same_features(entry.path(), upstream);
    ++fixtures;
  }
  EXPECT_GE(fixtures, 12);
}

}  // namespace
}  // namespace stemloop::mol
