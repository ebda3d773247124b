#include "data/similarity.hpp"

#include <gmock/gmock.h>

#include "core/random.hpp"
#include "data/pairwise.hpp"
#include "io/table.hpp"
#include "seq/fasta.hpp"
#include "support/files.hpp"

namespace stemloop::data {
namespace {

using testing::ElementsAre;

std::string random_rna(int length, Random& random) {
  std::string letters(length, ' ');
  for (char& letter : letters) letter = "ACGU"[random.below(4)];
  return letters;
}

// Another letter at `count` random places, none near an end.
std::string mutated(std::string letters, int count, Random& random) {
  const auto places = random.permutation(std::ssize(letters) - 20);
  for (int change = 0; change < count; ++change) {
    char& letter = letters[places[change] + 10];
    letter = letter == 'A' ? 'C' : 'A';
  }
  return letters;
}

TEST(Identity, CountsMatchesAcrossGapsAndOverhangs) {
  const std::string start = "GGACUUCAGCAU";
  const std::string end = "CGAUGCCAUAGG";
  EXPECT_EQ(identical_positions(start + end, start + "AAAA" + end), 24);
  EXPECT_EQ(identical_positions("UUUUUU" + start, start + end), 12);
  EXPECT_EQ(identical_positions(start + "A" + end, start + "C" + end), 24);
  EXPECT_EQ(identical_positions("AAAA", "CCCC"), 0);
  Random random(1);
  const std::string past_32_bits = random_rna(17000, random);
  EXPECT_EQ(identical_positions(past_32_bits, past_32_bits), 17000);
}

TEST(Identity, CommonLettersMatchTheTextbookTable) {
  Random random(5);
  for (const int length : {0, 1, 63, 64, 65, 200}) {
    const std::string first = random_rna(length, random);
    const std::string second = random_rna(150, random);
    std::vector<int> row(first.size() + 1);
    for (const char letter : second) {
      const std::vector<int> above = row;
      for (size_t end = 1; end < row.size(); ++end) {
        row[end] =
            first[end - 1] == letter ? above[end - 1] + 1 : std::max(above[end], row[end - 1]);
      }
    }
    EXPECT_EQ(common_letters(first, second), row.back());
    EXPECT_LE(identical_positions(first, second), row.back());
  }
}

TEST(Clusters, LinksChainAndTheThresholdIsInclusive) {
  Random random(2);
  const std::string first = random_rna(100, random);
  std::string second = first;
  std::string third = first;
  for (size_t place = 10; place < 90; place += 4) {
    second[place] = third[place] = first[place] == 'A' ? 'C' : 'A';
    third[place + 2] = first[place + 2] == 'A' ? 'C' : 'A';
  }
  const std::string other = random_rna(100, random);
  EXPECT_THAT(cluster_sequences({{first}, {other}, {third}, {second}}, 0.8, 2),
              ElementsAre(0, 1, 0, 0));
  EXPECT_THAT(cluster_sequences({{first}, {third}}, 0.8, 2), ElementsAre(0, 1));
  EXPECT_THAT(cluster_sequences({{first}, {second}, {first}}, 0.81, 2), ElementsAre(0, 1, 0));
  EXPECT_THAT(cluster_sequences({{first}, {other}, {other, first}}, 0.8, 2), ElementsAre(0, 0, 0));
}

TEST(Clusters, ADomainJoinsItsRnaButAHairpinDoesNot) {
  Random random(3);
  const std::string whole = random_rna(1500, random);
  EXPECT_THAT(
      cluster_sequences({{whole}, {whole.substr(700, 60)}, {whole.substr(100, 20)}}, 0.8, 1),
      ElementsAre(0, 0, 1));
}

TEST(Clusters, ThePrefilterPassesLongPairsAtTheThreshold) {
  Random random(4);
  for (const auto& [identity, changes] : {std::pair(0.8, 100), {0.9, 50}, {0.99, 5}}) {
    for (int trial = 0; trial < 50; ++trial) {
      const std::string one = random_rna(500, random);
      EXPECT_THAT(cluster_sequences({{one}, {mutated(one, changes, random)}}, identity, 1),
                  ElementsAre(0, 0));
    }
  }
}

TEST(Neighbours, AgreeWithTheIndexOfTheTestTargets) {
  SKIP_WITHOUT_SHARED("data/rna3d/test");
  const std::string folder = test::shared_path("data/rna3d/");
  std::vector<std::string> train;
  for (const io::TableRow& row : io::read_table(folder + "train/index.tsv", {"sequence"})) {
    train.push_back(known_letters(row.cells[0]));
  }
  std::map<std::string, std::string> targets;
  for (const seq::FastaRecord& record : seq::read_fasta(folder + "test/targets.fasta")) {
    targets[record.name] = record.sequence;
  }
  const auto rows =
      io::read_table(folder + "test/index.tsv", {"target", "max_identity_over_target"});
  std::vector<std::string> queries;
  queries.reserve(rows.size());
  for (const io::TableRow& row : rows) queries.push_back(targets.at(row.cells[0]));
  const std::vector<Neighbour> nearest = nearest_sequences(queries, train, 2);
  ASSERT_EQ(nearest.size(), 48U);
  // For these the index misses a closer chain. The figures are biotite's for that chain.
  const std::map<std::string, std::string> closer{
      {"R1107", "0.449"}, {"R1108", "0.449"}, {"rp05", "0.170"}, {"9E9Q_A", "0.297"}};
  for (size_t index = 0; index < rows.size(); ++index) {
    const std::string& target = rows[index].cells[0];
    const double identity = nearest[index].identical / static_cast<double>(queries[index].size());
    EXPECT_EQ(io::fixed(identity, 3),
              closer.contains(target) ? closer.at(target) : rows[index].cells[1])
        << target;
  }
}

}  // namespace
}  // namespace stemloop::data
