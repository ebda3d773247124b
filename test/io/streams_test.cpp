#include <htslib/bgzf.h>

#include <filesystem>
#include <vector>

#include <gtest/gtest.h>

#include "core/random.hpp"
#include "io/input.hpp"
#include "io/output.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::io {
namespace {

namespace fs = std::filesystem;
using Lines = std::vector<std::string>;
using test::contains;
using test::error_from;

class Streams : public testing::Test {
 protected:
  static Lines lines_of(const std::string& path) {
    Input input(path);
    Lines lines;
    for (std::string_view line; input.read_line(line);) lines.emplace_back(line);
    EXPECT_EQ(input.line_number(), lines.size());
    return lines;
  }

  std::string write_bgzip(const std::string& text) const {
    BGZF* file = bgzf_open(scratch_.path("bgzip").c_str(), "w");
    EXPECT_EQ(bgzf_write(file, text.data(), text.size()), text.size());
    EXPECT_EQ(bgzf_close(file), 0);
    return scratch_.path("bgzip");
  }

  int64_t files_in_scratch() const {
    return std::distance(fs::directory_iterator(scratch_.path()), {});
  }

  test::Scratch scratch_;
};

TEST_F(Streams, EveryEndingAndCompressionGivesTheSameLines) {
  // The first line's ending straddles the reader's 64 KiB chunks, and the second spans several.
  Lines lines{std::string(65535, 'A'), std::string(200'000, 'C'), ""};
  Random random(1);
  for (int i = 0; i < 2000; ++i) lines.emplace_back(random.below(100), 'G');
  lines.emplace_back("last");
  for (const std::string ending : {"\n", "\r\n", "\r"}) {
    std::string text;
    for (const std::string& line : lines) text += line + ending;
    for (const std::string& variant :
         {text, "\xEF\xBB\xBF" + text, text.substr(0, text.size() - ending.size())}) {
      EXPECT_TRUE(lines_of(scratch_.write("plain", variant)) == lines);
      EXPECT_TRUE(lines_of(scratch_.write_gzip("gzip", variant)) == lines);
      EXPECT_TRUE(lines_of(write_bgzip(variant)) == lines);
    }
  }
}

TEST_F(Streams, EmptyFilesHaveNoLines) {
  EXPECT_EQ(lines_of(scratch_.write("plain", "")), Lines{});
  EXPECT_EQ(lines_of(scratch_.write_gzip("gzip", "")), Lines{});
  EXPECT_EQ(lines_of(write_bgzip("")), Lines{});
}

TEST_F(Streams, JoinedGzipFilesAreReadToTheEnd) {
  const std::string first = test::read_file(scratch_.write_gzip("1", "\xEF\xBB\xBF>a\n"));
  const std::string second = test::read_file(scratch_.write_gzip("2", ">b\n"));
  EXPECT_EQ(read_text(scratch_.write("both", first + second)), ">a\n>b\n");
  EXPECT_ANY_THROW(read_text(scratch_.write("cut", first + second.substr(0, 5))));
}

TEST_F(Streams, CompressedDataCutAnywhereIsAnError) {
  const std::string text = ">hairpin\nGGACUUCGGUCC\n>other\nGGGAAACCC\n";
  for (const std::string& path : {scratch_.write_gzip("gzip", text), write_bgzip(text)}) {
    const std::string whole = test::read_file(path);
    for (size_t size = 2; size < whole.size(); ++size) {
      const std::string cut = scratch_.write("cut", whole.substr(0, size));
      EXPECT_TRUE(contains(error_from([&] { read_text(cut); }), cut)) << path << ' ' << size;
    }
    for (size_t from_end : {6, 36}) {  // Within gzip's checksum, then bgzip's.
      std::string damaged = whole;
      damaged[whole.size() - from_end] ^= 1;
      EXPECT_ANY_THROW(read_text(scratch_.write("damaged", damaged))) << path << ' ' << from_end;
    }
  }
}

TEST_F(Streams, RefusalsNameTheCause) {
  const auto refusal = [](const std::string& path) { return error_from([&] { read_text(path); }); };
  EXPECT_TRUE(contains(refusal(scratch_.path("absent")), "absent: cannot open: No such file"));
  EXPECT_TRUE(contains(refusal(scratch_.path()), "is a folder"));
  EXPECT_TRUE(contains(refusal(scratch_.write("wide", "\xFF\xFE>")), "UTF-16"));
  // htslib would open this, as it would any other URL, if it were given the path.
  EXPECT_TRUE(contains(refusal("file://" + scratch_.write("real", "A")), "only local files"));
}

TEST_F(Streams, AFileAppearsOnlyWhenCommitted) {
  const std::string path = scratch_.write("out", "old");
  Output(path).write("abandoned");
  EXPECT_EQ(files_in_scratch(), 1);
  Output output(path);
  output.write("new");
  EXPECT_EQ(test::read_file(path), "old");
  output.commit();
  EXPECT_EQ(test::read_file(path), "new");
  EXPECT_EQ(files_in_scratch(), 1);
}

TEST_F(Streams, WritingCreatesFoldersAndFollowsLinks) {
  write_file(scratch_.path("a/b/target"), "1");
  fs::create_symlink("a/b/target", scratch_.path("link"));
  write_file(scratch_.path("link"), "2");
  EXPECT_EQ(test::read_file(scratch_.path("a/b/target")), "2");
}

TEST_F(Streams, WriteFailuresAreReported) {
  EXPECT_TRUE(contains(error_from([] { write_file("/dev/full", "A"); }), "No space left"));
  const std::string below_a_file = scratch_.write("file", "") + "/out";
  EXPECT_TRUE(contains(error_from([&] { write_file(below_a_file, "A"); }), below_a_file));
  EXPECT_TRUE(contains(error_from([&] { write_file(scratch_.path(), "A"); }), "is a folder"));
}

TEST(FileNames, StayInsideTheirFolder) {
  EXPECT_EQ(safe_file_name("1ehz_A.v2-b"), "1ehz_A.v2-b");
  EXPECT_EQ(safe_file_name("../../x y|z"), "_._.._x_y_z");
  EXPECT_EQ(safe_file_name("-rf"), "_rf");
  EXPECT_EQ(safe_file_name(""), "unnamed");
  const std::string long_name(1000, 'a');
  EXPECT_LT(safe_file_name(long_name).size(), 200);
  EXPECT_NE(safe_file_name(long_name + "1"), safe_file_name(long_name + "2"));
}

}  // namespace
}  // namespace stemloop::io
