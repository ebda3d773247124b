// PyTorch wrote these files: see test/data/checkpoints/generate.py.
#include "weights/checkpoint.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "core/random.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "weights/pickle.hpp"
#include "weights/torch_file.hpp"

namespace stemloop::weights {
namespace {

namespace fs = std::filesystem;
using test::contains;
using test::error_from;

std::string sample(const std::string& name) {
  return test::source_path("test/data/checkpoints/" + name);
}

bool same(const io::TensorViews& left, const io::TensorViews& right) {
  return std::ranges::equal(left, right, [](const auto& a, const auto& b) {
    return a.first == b.first && a.second.dtype == b.second.dtype &&
           a.second.shape == b.second.shape && std::ranges::equal(a.second.bytes, b.second.bytes);
  });
}

std::string error_reading(const std::string& path) {
  return error_from([&] { read_checkpoint(path); });
}

TEST(Checkpoint, EveryContainerGivesPyTorchsTensorsAndRunsNothing) {
  const io::Safetensors expected(sample("views.safetensors"));
  ASSERT_EQ(expected.tensors().size(), 13);
  for (const char* name : {"protocol2.pt", "protocol3.pt", "protocol4.pt", "protocol5.pt",
                           "older2.pt", "older4.pt", "cuda.pt", "zip64.pt"}) {
    EXPECT_TRUE(same(read_checkpoint(sample(name)).tensors, expected.tensors())) << name;
  }
  EXPECT_FALSE(fs::exists("pickle-was-run"));
}

TEST(Checkpoint, ShardsAreJoinedFromTheFolderTheIndexOrAnyShard) {
  const test::Scratch scratch;
  fs::copy(sample("aido"), scratch.path());
  scratch.write("training_args.bin", "not weights");
  const auto without_tied = [&](const std::string& name) {
    Checkpoint checkpoint = read_checkpoint(scratch.path(name));
    std::erase_if(checkpoint.tensors, [](const auto& entry) {
      return entry.first.find(".decoder.") != std::string::npos;
    });
    return checkpoint;
  };
  const io::Safetensors expected(sample("aido.safetensors"));
  const std::string index = "pytorch_model.bin.index.json";
  const std::string second = "pytorch_model-00002-of-00002.bin";
  EXPECT_TRUE(same(without_tied(index).tensors, expected.tensors()));
  fs::remove(scratch.path(index));
  EXPECT_TRUE(same(without_tied("").tensors, expected.tensors()));
  EXPECT_TRUE(same(without_tied(second).tensors, expected.tensors()));
  fs::remove(scratch.path(second));
  EXPECT_TRUE(contains(error_reading(scratch.path()), second + ": this shard is missing"));
}

TEST(Checkpoint, AmbiguousFoldersAndStrayShardsAreRefused) {
  const test::Scratch scratch;
  EXPECT_TRUE(contains(error_reading(scratch.path()), "holds no"));
  for (const char* name : {"a.pt", "b.pt"}) fs::copy(sample("cuda.pt"), scratch.path(name));
  EXPECT_TRUE(contains(error_reading(scratch.path()), "name one of a.pt, b.pt"));
  const auto with_index = [&](const std::string& shards) {
    return error_reading(scratch.write("x.index.json", R"({"weight_map": {)" + shards + "}}"));
  };
  EXPECT_TRUE(contains(with_index(R"("a": "a.pt", "b": "b.pt")"), "b.pt: repeats tensor"));
  EXPECT_TRUE(contains(with_index(R"("a": "../a.pt")"), "must lie beside it"));
  EXPECT_TRUE(contains(with_index(R"("a" "a.pt")"), "x.index.json: parse error at line 1"));
}

TEST(Checkpoint, OtherFilesAreNamedForWhatTheyAre) {
  const test::Scratch scratch;
  EXPECT_TRUE(contains(error_reading(scratch.write("a.pt", "")), "is empty"));
  EXPECT_TRUE(contains(error_reading(scratch.write("a.pt", "<html>Sign in")), "'<html>Sign in'"));
  EXPECT_TRUE(contains(error_reading(scratch.write("a.pt", "version https://git-lfs.")), "LFS"));
  EXPECT_TRUE(contains(error_reading(sample("deflated.pt")), "has been compressed"));
  EXPECT_TRUE(contains(error_reading(sample("whole_module.pt")), "state_dict()"));
  EXPECT_TRUE(contains(error_reading(sample("huge_view.pt")), "expands to far more"));
}

TEST(Checkpoint, TruncationIsAlwaysAnError) {
  for (const char* name : {"protocol2.pt", "older2.pt"}) {
    const std::string bytes = test::read_file(sample(name));
    for (size_t size = bytes.size() - 1; size > 7; size -= 7) {
      const std::string part = bytes.substr(0, size);
      ASSERT_THROW(read_torch_file({name, part}), InputError) << name << " cut to " << size;
    }
  }
}

// The older container has no checksums, so there a changed byte may go unnoticed.
TEST(Checkpoint, ChangedBytesNeverCrashAndNeverChangeAnArchivesTensors) {
  Random random(1);
  for (const std::string name : {"protocol4.pt", "zip64.pt", "older2.pt", "older4.pt"}) {
    const std::string bytes = test::read_file(sample(name));
    const Checkpoint original = read_torch_file({name, bytes});
    int refused = 0;
    for (int trial = 0; trial < 1000; ++trial) {
      std::string changed = bytes;
      changed[random.below(std::ssize(bytes))] = static_cast<char>(random.bits());
      try {
        const bool equal = same(read_torch_file({name, changed}).tensors, original.tensors);
        ASSERT_TRUE(equal || name.starts_with("older")) << name << ", trial " << trial;
      } catch (const InputError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 100) << name;
  }
}

TEST(Pickle, DeepNestingIsSafeAndLengthIsLimited) {
  const auto nested = [](size_t depth) {
    const std::string bytes = "N" + std::string(depth, '\x85') + ".";
    ByteReader reader("deep", bytes);
    return Pickle(reader).values().size();
  };
  EXPECT_EQ(nested(500'000), 500'001);
  const std::string marks(5'000'000, '(');
  ByteReader reader("long", marks);
  EXPECT_TRUE(contains(error_from([&] { const Pickle pickle(reader); }), "over the limit"));
}

}  // namespace
}  // namespace stemloop::weights
