#include "io/safetensors.hpp"

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::io {
namespace {

using test::contains;
using test::error_from;

// A file laid out by the format's specification.
std::string container(const std::string& header, const std::string& data) {
  const uint64_t size = header.size();
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + header + data;
}

std::string two_tensors(const std::string& second) {
  return container(R"({"a":{"dtype":"U8","shape":[2],"data_offsets":[0,2]},"b":{)" + second + "}}",
                   "wxyz");
}

TEST(Safetensors, WritesTheSpecifiedLayoutWithWideTypesFirst) {
  const test::Scratch scratch;
  const std::string path = scratch.path("f");
  const std::vector<uint8_t> small{'x'};
  const std::vector<int16_t> wide{0x4241, 0x4443};
  write_safetensors(path,
                    {{"a", {Dtype::kU8, {}, std::as_bytes(std::span(small))}},
                     {"b", {Dtype::kI16, {2, 1}, std::as_bytes(std::span(wide))}}},
                    {{"k", "v"}});
  std::string header = R"({"__metadata__":{"k":"v"},"a":{"data_offsets":[4,5],"dtype":"U8",)"
                       R"("shape":[]},"b":{"data_offsets":[0,4],"dtype":"I16","shape":[2,1]}})";
  header.resize(192 - 8, ' ');
  EXPECT_EQ(test::read_file(path), container(header, "ABCDx"));

  const Safetensors file(path);
  EXPECT_EQ(file.tensor("b").shape, (std::vector<int64_t>{2, 1}));
  EXPECT_EQ(file.tensor("b").as<int16_t>()[1], 0x4443);
  EXPECT_EQ(file.value("k"), "v");
}

TEST(Safetensors, ChecksKindAndVersion) {
  const test::Scratch scratch;
  write_safetensors(scratch.path("f"), {{"none", {Dtype::kF32, {0, 3}, {}}}},
                    format_metadata("embedding", 2));
  const Safetensors file(scratch.path("f"));
  EXPECT_NO_THROW(file.require_format("embedding", 2));
  EXPECT_TRUE(contains(error_from([&] { file.require_format("model", 2); }), "expected 'model'"));
  EXPECT_TRUE(contains(error_from([&] { file.require_format("embedding", 1); }), "version 2"));
}

TEST(Safetensors, RefusesEveryDamagedFileByName) {
  const test::Scratch scratch;
  const std::string good = two_tensors(R"("dtype":"I16","shape":[1],"data_offsets":[2,4])");
  EXPECT_EQ(Safetensors(scratch.write("good", good)).tensors().size(), 2);

  std::vector<std::string> damaged{
      good + "!",
      ">hairpin\nGGACUUCGGUCC\n",
      container(R"({"a":)" + std::string(100'000, '[') + std::string(100'000, ']') + "}", ""),
      container(R"({"__metadata__":{"k":1}})", ""),
      two_tensors(R"("dtype":"I16","shape":[2],"data_offsets":[0,4])"),
      two_tensors(R"("dtype":"I16","shape":[2],"data_offsets":[2,4])"),
      two_tensors(R"("dtype":"I16","shape":[-1,-1],"data_offsets":[2,4])"),
      two_tensors(R"("dtype":"I16","shape":[1.5],"data_offsets":[2,4])"),
      two_tensors(R"("dtype":"U8","shape":[6148914691236517206,3],"data_offsets":[2,4])"),
      two_tensors(R"("dtype":"I16","shape":[1],"data_offsets":[4,2])"),
      two_tensors(R"("dtype":"C64","shape":[1],"data_offsets":[2,4])"),
      two_tensors(R"("dtype":"I16","shape":[1])")};
  for (size_t size = 0; size < good.size(); ++size) damaged.push_back(good.substr(0, size));
  for (const std::string& bytes : damaged) {
    const std::string path = scratch.write("damaged", bytes);
    EXPECT_TRUE(contains(error_from([&] { return Safetensors(path); }), path))
        << bytes.substr(0, 200);
  }
}

}  // namespace
}  // namespace stemloop::io
