#include "mol/dictionary.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>
#include <sstream>

#include "core/parallel.hpp"
#include "io/locations.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::mol {
namespace {

using test::contains;
using test::error_from;

// Carbon monoxide, with a hydrogen that readers must drop.
std::string entry(const std::string& code, const std::string& name = "test") {
  return "data_" + code + "\n_chem_comp.id " + code + "\n_chem_comp.name " + name + R"(
loop_
_chem_comp_atom.atom_id
_chem_comp_atom.type_symbol
_chem_comp_atom.charge
_chem_comp_atom.pdbx_model_Cartn_x_ideal
_chem_comp_atom.pdbx_model_Cartn_y_ideal
_chem_comp_atom.pdbx_model_Cartn_z_ideal
C1 C -1 0.0 0 0
O1 O 1 1.128 0 0
H1 H 0 2.0 0 0
loop_
_chem_comp_bond.atom_id_1
_chem_comp_bond.atom_id_2
_chem_comp_bond.value_order
C1 O1 TRIP
O1 H1 SING
)";
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

class Dictionaries : public testing::Test {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe): tests run one at a time.
  void SetUp() override { setenv("STEMLOOP_HOME", home_.path().c_str(), 1); }
  void TearDown() override { unsetenv("STEMLOOP_HOME"); }
  // NOLINTEND(concurrency-mt-unsafe)

  test::Scratch home_;
};

TEST_F(Dictionaries, ReadHeavyAtomsAndTheirBonds) {
  const Dictionary dictionary({home_.write_gzip("mine.cif.gz", entry("MY-1"))});
  const Component& component = dictionary.at("MY-1", "job");
  ASSERT_EQ(component.atoms.size(), 2U);
  EXPECT_EQ(component.atoms[0].charge, -1);
  EXPECT_EQ(component.atoms[1].element, 8);
  EXPECT_EQ(component.atoms[1].position[0], 1.128);
  ASSERT_EQ(component.bonds.size(), 1U);
  EXPECT_EQ(component.bonds[0].order, BondOrder::kTriple);
}

TEST_F(Dictionaries, PreferTheJobThenTheUserThenTheBuiltInThenTheInstalled) {
  home_.write("components.cif", entry("MG", "installed") + entry("ZZZ", "installed"));
  EXPECT_EQ(Dictionary().at("ZZZ", "job").name, "installed");
  EXPECT_EQ(Dictionary().at("MG", "job").name, "MAGNESIUM ION");
  const Dictionary users({home_.write("mine.cif", entry("MG", "user"))});
  EXPECT_EQ(users.with_components(entry("MG", "job"), "text").at("MG", "job").name, "job");
  EXPECT_EQ(users.at("MG", "job").name, "user");
}

TEST_F(Dictionaries, FindEveryInstalledEntryInAnyOrderFromManyThreads) {
  const auto code = [](int64_t index) { return "Q" + std::to_string(index); };
  std::string text;
  for (int index = 0; index < 200; ++index) text += entry(code(index));  // Q10 follows Q9.
  home_.write("components.cif", text + "data_R\nnever parsed '");
  const Dictionary dictionary;
  parallel_for(400, 4, [&](int64_t index) {
    EXPECT_EQ(dictionary.at(code(index / 2), "job").code, code(index / 2));
  });
  EXPECT_EQ(dictionary.find("Q"), nullptr);
  EXPECT_EQ(dictionary.find("Q200"), nullptr);
}

TEST_F(Dictionaries, GiveTheRemedyForAnUnknownCode) {
  const auto message = [] { return error_from([] { (void)Dictionary().at("ZZZ", "job.json"); }); };
  EXPECT_TRUE(
      contains(message(), "job.json: unknown chemical component \"ZZZ\"; run `make weights`"));
  home_.write("components.cif", entry("QQQ"));
  EXPECT_TRUE(contains(message(), "check the code"));
}

TEST_F(Dictionaries, NameTheFaultInAUsersFile) {
  const auto fault = [&](const std::string& text) {
    return error_from([&] { const Dictionary dictionary({home_.write("mine.cif", text)}); });
  };
  const std::string good = entry("ZZZ");
  EXPECT_TRUE(contains(fault(""), "mine.cif: no _chem_comp_atom table"));
  EXPECT_TRUE(contains(fault(good.substr(0, good.size() - 6)), "mine.cif: not valid CIF"));
  EXPECT_TRUE(contains(fault(good.substr(0, good.rfind("loop_"))), "no bonds"));
  EXPECT_TRUE(contains(fault(replaced(good, "1.128", "1,128")), "component ZZZ: atom O1 has the"));
  EXPECT_TRUE(contains(fault(replaced(good, "O1 O ", "O1 Qq ")), "unknown element Qq"));
  EXPECT_TRUE(contains(fault(replaced(good, "O1 O ", "C1 O ")), "two atoms are named C1"));
  EXPECT_TRUE(contains(fault(replaced(good, "O1 O ", "OXYGEN O ")), "1 to 4 printable"));
  EXPECT_TRUE(contains(fault(replaced(good, "C1 O1", "C1 O2")), "names the atom O2"));
}

TEST_F(Dictionaries, EveryBuiltInEntryHasBondsOfARealLength) {
  const Dictionary dictionary;
  std::istringstream lines(test::read_file(io::share_folder() / "components.cif"));
  int entries = 0;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("data_")) continue;
    const Component& component = dictionary.at(line.substr(5), "test");
    for (const auto& [atoms, order] : component.bonds) {
      const auto& [x, y, z] = component.atoms[atoms[0]].position;
      const auto& other = component.atoms[atoms[1]].position;
      // From a triple bond to one with iodine or iridium.
      EXPECT_NEAR(std::hypot(x - other[0], y - other[1], z - other[2]), 1.7, 0.6) << line;
    }
    ++entries;
  }
  EXPECT_GT(entries, 150);
}

}  // namespace
}  // namespace stemloop::mol
