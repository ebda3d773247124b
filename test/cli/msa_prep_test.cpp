#include <filesystem>

#include <gmock/gmock.h>

#include "io/safetensors.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace stemloop::test {
namespace {

constexpr const char* kA3m = ">q\nGGACU\n>a\nGCaaA-T\n>repeat\nGGACU\n";

TEST(MsaPrep, WritesCompactFeaturesAndReportsWidthAndDepth) {
  const Scratch scratch;
  const std::string input = scratch.write_gzip("hairpin.a3m.gz", kA3m);
  const Result result = run_tool("rna-msa-prep", {input, "-o", scratch.path("features/")});
  ASSERT_EQ(result.status, 0) << result.err;
  const std::string path = scratch.path("features/hairpin.msa");
  EXPECT_EQ(result.out,
            "alignment\tfeatures\twidth\tdepth\trows_read\n" + input + "\t" + path + "\t5\t2\t3\n");

  const io::Safetensors file(path);
  EXPECT_EQ(file.value("sequence"), "GGACU");
  const auto types = file.tensor("types").as<uint8_t>();
  EXPECT_THAT((std::vector{22, 22, 21, 23, 24, 22, 23, 21, 31, 24}),
              testing::ElementsAreArray(types.begin(), types.end()));
  const auto cells = file.tensor("insertion_cells").as<int64_t>();
  const auto counts = file.tensor("insertion_counts").as<int16_t>();
  EXPECT_THAT(std::vector(cells.begin(), cells.end()), testing::ElementsAre(7));
  EXPECT_THAT(std::vector(counts.begin(), counts.end()), testing::ElementsAre(2));

  const std::string stockholm = "# STOCKHOLM 1.0\r\nq GG..ACU\r\na GCaaA-U\r\nr GG..ACU\r\n//";
  EXPECT_EQ(run_tool("rna-msa-prep", {"-", "-o", "-"}, stockholm).out, read_file(path));
}

TEST(MsaPrep, ABadInputLeavesNoFileAndSparesTheOthers) {
  const Scratch scratch;
  const Result result =
      run_tool("rna-msa-prep",
               {scratch.write("cut.a3m", ">q\nGGACU\n>a\nGG"), scratch.write("1/hits.a3m", kA3m),
                scratch.write("2/hits.a3m", ">q\nCCAGG\n"), "-o", scratch.path("f")});
  EXPECT_EQ(result.status, 1);
  EXPECT_TRUE(contains(result.err, "cut.a3m: row a (line 3)"));
  EXPECT_FALSE(std::filesystem::exists(scratch.path("f/cut.msa")));
  EXPECT_EQ(io::Safetensors(scratch.path("f/hits.msa")).value("sequence"), "GGACU");
  EXPECT_EQ(io::Safetensors(scratch.path("f/hits_2.msa")).value("sequence"), "CCAGG");
}

TEST(MsaPrep, OptionsLimitDepthCheckTheQueryAndAllowProteins) {
  const Scratch scratch;
  const std::string output = scratch.path("one.msa");
  const auto prep = [&](const std::string& option, const std::string& text) {
    return run_tool("rna-msa-prep", {"-", "-o", output, option}, text);
  };
  EXPECT_TRUE(contains(prep("--max-depth=1", kA3m).out, "one.msa\t5\t1\t3\n"));
  EXPECT_EQ(prep("--max-depth=0", kA3m).status, 2);
  EXPECT_EQ(prep("--query=ggact", kA3m).status, 0);
  EXPECT_TRUE(contains(prep("--query=GGACC", kA3m).err, "position 5 is U, expected C"));
  EXPECT_EQ(prep("--molecule=protein", ">q\nMKTAY\n").status, 0);
  EXPECT_EQ(io::Safetensors(output).value("sequence"), "MKTAY");
}

}  // namespace
}  // namespace stemloop::test
