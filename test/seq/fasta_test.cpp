#include "seq/fasta.hpp"

#include <set>

#include <gtest/gtest.h>

#include "core/text.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::seq {
namespace {

using test::contains;
using test::error_from;

std::vector<FastaRecord> records_of(std::string_view text) {
  FastaReader reader(Lines("in.fa", text));
  std::vector<FastaRecord> records;
  for (FastaRecord record; reader.next(record);) records.push_back(record);
  return records;
}

TEST(Fasta, FilesAsPeopleSaveThemReadLikeACleanOne) {
  const test::Scratch scratch;
  for (const std::string text :
       {">a first\nGGACUU\n>b\nCCN\n", ">a\r\nGGACUU\r\n>b\r\nCCN",
        "\xEF\xBB\xBF>a\nGGACUU\n>b\nCCN\n", "\n\n> a\tfirst\n\nggactt\n\n>b\nccn\n\n",
        ">a\nGGA\nCUU\n>b\nC\nC\nN\n", "; note\n>a\n GGA CUU \n>b\nCC\tN\n",
        ">a\rGGACUU\r>b\rCCN\r"}) {
    for (const std::string& path :
         {scratch.write("a.fa", text), scratch.write_gzip("a.gz", text)}) {
      SCOPED_TRACE(text);
      std::string found;
      for (const FastaRecord& record : read_fasta(path)) found += record.name + record.sequence;
      EXPECT_EQ(found, "aGGACUUbCCN");
    }
  }
}

TEST(Fasta, AmbiguousLettersKeepTheirPlacesAsNWithAWarning) {
  testing::internal::CaptureStderr();
  EXPECT_EQ(records_of(">apt\nGGXACURCC\n").at(0).sequence, "GGNACUNCC");
  EXPECT_TRUE(contains(testing::internal::GetCapturedStderr(),
                       "record apt (line 1): reading X at 3, R at 7 as N"));
}

TEST(Fasta, ABadRecordNamesItsCauseAndSparesTheOthers) {
  for (const auto& [sequence, cause] : std::vector<std::pair<std::string, std::string>>{
           {"GGA-CC", "position 4 is '-'; remove gaps"},
           {"GGA\nC5C", "position 5 is '5'"},
           {"GGAC:GUCC", "several chains"},
           {"GGAAACC\n((...))", "structure line"},
           {"MKTAYIAKQRQISFVK", "looks like a protein"},
           {"RKGWDS", "looks like a protein"},
           {"GGACPUCC", "position 5 is P"},
           {"", "empty"},
           {std::string(1'000'001, 'A'), "limit"}}) {
    const auto records = records_of(">one\nGG\n>bad\n" + sequence + "\n>two\nCC\n");
    ASSERT_EQ(records.size(), 3);
    EXPECT_TRUE(contains(records[1].fault, "in.fa: record bad (line 3): "));
    EXPECT_TRUE(contains(records[1].fault, cause));
    EXPECT_EQ(records[2].sequence, "CC");
  }
}

TEST(Fasta, AFileWithoutRecordsIsRefused) {
  EXPECT_TRUE(contains(error_from([] { records_of("\n\n"); }), "no sequences"));
  EXPECT_TRUE(contains(error_from([] { records_of("\nGGAC\n"); }), "line 2 starts with 'G'"));
}

TEST(Fasta, AnyHeadersGiveDistinctSafeFileNames) {
  const auto records =
      records_of(">a\nG\n>a_2\nG\n>a\nG\n>A\nG\n>../a\nG\n>\nG\n>a/2\nG\n>a|2\nG\n");
  std::set<std::string> names;
  for (const FastaRecord& record : records) {
    EXPECT_EQ(record.file_name.find('/'), std::string::npos);
    EXPECT_NE(record.file_name.at(0), '.');
    names.insert(lower_case(record.file_name));
  }
  EXPECT_EQ(names.size(), 8);
  EXPECT_EQ(records[2].file_name, "a_3");
  EXPECT_EQ(records[5].name, "record_6");
}

}  // namespace
}  // namespace stemloop::seq
