#include <algorithm>
#include <map>
#include <set>

#include <gtest/gtest.h>

#include "core/random.hpp"
#include "core/text.hpp"
#include "io/table.hpp"
#include "seq/alignment_file.hpp"
#include "seq/alignment_reader.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::seq {
namespace {

using namespace std::string_literals;
using test::contains;
using test::error_from;
using Rows = std::vector<std::string>;

Alignment parse(const std::string& text, const AlignmentOptions& options = {}) {
  return read_alignment({"in", text}, options);
}

// RNA rows as text, with each insertion count before its column: "GG2AC".
Rows rows_of(const Alignment& alignment) {
  Rows rows(alignment.depth());
  for (size_t i = 0; i < alignment.types.size(); ++i) {
    std::string& row = rows[i / alignment.width()];
    if (alignment.insertions[i] > 0) row += std::to_string(alignment.insertions[i]);
    row += std::string_view("AGCUNxxxxx-").at(alignment.types[i] - 21);
  }
  return rows;
}

TEST(ResidueType, FollowsProtenixNumbering) {
  const auto types = [](Molecule molecule, std::string_view letters) {
    std::vector<int> result;
    for (const char letter : letters) result.push_back(residue_type(molecule, letter));
    return result;
  };
  EXPECT_EQ(types(Molecule::kRna, "AGCUNR-"), (std::vector{21, 22, 23, 24, 25, 25, 31}));
  EXPECT_EQ(types(Molecule::kDna, "AGCTN"), (std::vector{26, 27, 28, 29, 30}));
  EXPECT_EQ(types(Molecule::kProtein, "ARSVXBZUJ"), (std::vector{0, 1, 15, 19, 20, 3, 6, 4, 20}));
  EXPECT_EQ(residue_type(Molecule::kLigand, 'A'), 20);
}

TEST(A3m, InsertionsCountTowardsTheNextColumnAndRepeatsGo) {
  const Alignment alignment = parse(
      "#5\t1\n>ss_pred\nCCHHE\n>q\nGGACU\n>a\nccGGaaA-Uuu\n>b\nGGAgCU\n>c\nGR\nAC T\n>d\nGNACU\n");
  EXPECT_EQ(alignment.query, "GGACU");
  // R and N are different text, so both rows stay, as in Protenix.
  EXPECT_EQ(rows_of(alignment), (Rows{"GGACU", "2GG2A-U", "GNACU", "GNACU"}));
  EXPECT_EQ(alignment.rows_read, 5);
}

TEST(A3m, ThymineIsUracilUnlessImitatingProtenix) {
  const std::string text = ">q\nGGACU\n>a\nGGACT\n>b\nTGACU\n";
  EXPECT_EQ(rows_of(parse(text)), (Rows{"GGACU", "UGACU"}));
  EXPECT_EQ(rows_of(parse(text, {.thymine_is_unknown = true})), (Rows{"GGACU", "GGACN", "NGACU"}));
}

TEST(A3m, TheQueryIsComparedAfterNormalisingAndAMismatchIsLocated) {
  EXPECT_EQ(rows_of(parse(">q\nggact\n>a\nGGaA-U\n", {.query = "GGACU"})),
            (Rows{"GGACU", "GG1A-U"}));
  EXPECT_TRUE(contains(error_from([] { parse(">q\nGGACU\n", {.query = "GGUCU"}); }),
                       "position 3 is A, expected U"));
  EXPECT_TRUE(contains(error_from([] { parse(">q\nGGACU\n", {.query = "GGAC"}); }),
                       "length is 5, expected 4"));
}

TEST(Alignment, OneOfSeveralInAFileIsChosenByItsQueryAndNeverMerged) {
  for (const std::string& text :
       {">1\nGGACU\n>a\nGGACC\n\0>2\nCCAGG\n>b\nCCAG-\n\0"s, ">1\nGGACU\0\n>2\nCCAGG\n>b\nCCAG-\0"s,
        "# STOCKHOLM 1.0\n1 GGACU\n//\n# STOCKHOLM 1.0\n2 CCAGG\nb CCAG.\n//\n"s}) {
    EXPECT_EQ(rows_of(parse(text, {.query = "CCAGG"})), (Rows{"CCAGG", "CCAG-"}));
    EXPECT_TRUE(contains(error_from([&] { parse(text); }), "a second alignment"));
    EXPECT_TRUE(
        contains(error_from([&] { parse(text + text, {.query = "CCAGG"}); }), "same query"));
  }
}

TEST(Alignment, DamageIsNamedEvenPastTheDepthLimit) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {">q\nGGACU\n>a\nGGACC\n>cut\nGGA", "row cut (line 5) has 3 match columns"},
           {">q\nGGACU\n>long\nGGACUU\n", "row long (line 3) has 6 match columns"},
           {">q\nGGACU\n>a\nGGaACC\n>short\nGGaAC\n", "row short (line 5) has 4 match columns"},
           {">q\nGGACU\n>short\nGGaAC\n>a\nGGaACC\n", "the row at line 3 lacks"},
           {">q\nGGACU\n>a\nGG*CU\n", "position 3 is '*'"},
           {">q\nGGACU\n>a\n", "row a (line 3) has 0"},
           {">q\nMKTAYIAKQRQISFVK\n", "looks like a protein"},
           {"CLUSTAL W\n", "as in A3M"},
           {"\n", "no rows"},
           {"# STOCKHOLM 1.0\nq GGACU\na GGACC\n", "cut short"},
           {"# STOCKHOLM 1.0\nq GGACU\na GGAC\n//\n", "row a (line 3) has 4 columns"},
           {"# STOCKHOLM 1.0\nq GG\na GG\nb GG\n\nq AC\na AC\n//\n", "has 2 rows"}}) {
    const std::string& input = text;
    EXPECT_TRUE(contains(error_from([&] { parse(input, {.max_depth = 1}); }), cause));
  }
  EXPECT_TRUE(contains(
      error_from([] { parse("# STOCKHOLM 1.0\nq GG\na GC\nb GA\n\nq AC\nb AC\na AC\n//\n"); }),
      "row b (line 7) is out of place"));
}

// Few letters and columns, so that many rows repeat, wholly or in their first blocks.
Rows random_gapped_rows(Random& random) {
  Rows rows(1 + random.below(40));
  const int64_t columns = 2 + random.below(9);
  for (std::string& row : rows) {
    for (int64_t i = 0; i < columns; ++i) row += std::string_view("GGGU--").at(random.below(6));
  }
  rows[0].at(random.below(columns)) = 'A';
  return rows;
}

Rows expected_rows(const Rows& gapped, size_t max_depth) {
  Rows rows;
  std::set<std::string> seen;
  for (const std::string& text : gapped) {
    std::string letters;
    std::string row;
    int inserted = 0;
    for (size_t i = 0; i < text.size(); ++i) {
      if (gapped[0][i] == '-') {
        inserted += text[i] == '-' ? 0 : 1;
        continue;
      }
      if (inserted > 0) row += std::to_string(std::exchange(inserted, 0));
      row += text[i];
      letters += text[i];
    }
    if (rows.size() < max_depth && seen.insert(letters).second) rows.push_back(row);
  }
  return rows;
}

std::string as_a3m(const Rows& gapped) {
  std::string file;
  for (const std::string& text : gapped) {
    file += ">row\n";
    for (size_t i = 0; i < text.size(); ++i) {
      const bool match = gapped[0][i] != '-';
      if (match || text[i] != '-')
        file += match ? text.substr(i, 1) : lower_case(text.substr(i, 1));
    }
    file += '\n';
  }
  return file;
}

std::string as_stockholm(Rows gapped, size_t block) {
  std::string file = "# STOCKHOLM 1.0\n#=GF ID test\n";
  for (size_t row = 0; row < gapped.size(); row += 2) std::ranges::replace(gapped[row], '-', '.');
  for (size_t start = 0; start < gapped[0].size(); start += block) {
    for (size_t row = 0; row < gapped.size(); ++row) {
      file += cat("row", row, "  ", gapped[row].substr(start, block), '\n');
    }
    file += "#=GC RF xxx\n\n";
  }
  return file + "//\n";
}

TEST(Alignment, EveryFormatOfOneAlignmentGivesTheSameRows) {
  Random random(3);
  for (int trial = 0; trial < 300; ++trial) {
    const Rows gapped = random_gapped_rows(random);
    const int64_t max_depth = 1 + random.below(30);
    std::string aligned;
    for (const std::string& text : gapped) aligned += ">row\n" + text + "\n";
    for (const std::string& text :
         {aligned, lower_case(aligned), as_a3m(gapped), as_stockholm(gapped, 1),
          as_stockholm(gapped, 3), as_stockholm(gapped, 99)}) {
      const Alignment alignment = parse(text, {.max_depth = max_depth});
      ASSERT_EQ(rows_of(alignment), expected_rows(gapped, max_depth)) << text;
      ASSERT_EQ(alignment.rows_read, gapped.size());
    }
  }
}

TEST(Alignment, AppendingSkipsKnownRowsAndStopsAtTheLimit) {
  Alignment alignment = parse(">q\nGGACU\n>a\nGGACC\n");
  append_rows(alignment, parse(">q\nGGACU\n>a\nGGaACC\n>b\nGGaA--\n>c\nCGACU\n"), 3);
  EXPECT_EQ(rows_of(alignment), (Rows{"GGACU", "GGACC", "GG1A--"}));
}

TEST(AlignmentFile, RoundTripsAndNoticesOneChangedByte) {
  const test::Scratch scratch;
  const std::string path = scratch.path("a.msa");
  const std::string text = ">q\nGGACU\n>a\nGG" + std::string(300, 'a') + "A-U\n";
  write_alignment_file(path, read_compact_alignment({"in", text}), 16384);
  EXPECT_EQ(rows_of(read_alignment_file(path)), (Rows{"GGACU", "GG300A-U"}));

  std::string bytes = test::read_file(path);
  bytes.back() ^= 1;
  scratch.write("a.msa", bytes);
  EXPECT_TRUE(contains(error_from([&] { read_alignment_file(path); }), "damaged"));
}

TEST(AlignmentFile, RefusesAnInsertionOutsideTheRowsWhateverTheHash) {
  const test::Scratch scratch;
  const std::string path = scratch.path("a.msa");
  CompactAlignment alignment = read_compact_alignment({"in", ">q\nGGACU\n>a\nGGaA-U\n"});
  for (const int64_t cell : {-1, 10}) {
    alignment.insertion_cells.at(0) = cell;
    write_alignment_file(path, alignment, 16384);
    EXPECT_TRUE(contains(error_from([&] { read_alignment_file(path); }), "damaged"));
  }
}

TEST(Alignment, RealFilesHaveTheirCataloguedSizes) {
  SKIP_WITHOUT_SHARED("data/rna3d/msa");
  const std::string folder = test::shared_path("data/rna3d/msa/");
  const auto index = io::read_table(folder + "index.tsv", {"file", "sequences", "columns"});
  ASSERT_FALSE(index.empty());
  // The catalogue counts Stockholm's names and gapped columns; these are rows and query letters.
  using Size = std::pair<int64_t, int64_t>;
  const std::map<std::string, Size> stockholm{{"RF00504.sto.gz", {51, 133}},
                                              {"RF00622.sto.gz", {14, 78}},
                                              {"RF01750.sto.gz", {194, 86}},
                                              {"RF02679.sto.gz", {47, 78}}};
  for (const auto& [line, cells] : index) {
    SCOPED_TRACE(cells[0]);
    const Alignment alignment = read_alignment({folder + cells[0]});
    const auto counted = stockholm.find(cells[0]);
    EXPECT_EQ((Size{alignment.rows_read, alignment.width()}),
              counted == stockholm.end() ? Size(std::stol(cells[1]), std::stol(cells[2]))
                                         : counted->second);
  }
}

}  // namespace
}  // namespace stemloop::seq
