#include "cli/recipe.hpp"

#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::cli {
namespace {

using test::contains;
using test::error_from;

struct Values {
  int steps = 1;
  double rate = 1;
  bool shuffle = false;
  std::optional<double> clip;
  std::vector<std::string> frozen;

  bool operator==(const Values&) const = default;

  std::vector<Setting> settings() {
    return {{"train.steps", &steps},
            {"data.shuffle", &shuffle},
            {"train.rate", &rate},
            {"train.clip", &clip},
            {"model.frozen", &frozen}};
  }
};

Values read(const std::string& recipe, const std::vector<std::string>& overrides = {}) {
  Values values;
  apply_recipe("fold", recipe, overrides, values.settings());
  return values;
}

TEST(Recipe, AppliesTheBaseThenTheFileThenTheOverrides) {
  const test::Scratch scratch;
  scratch.write("base.ini", "[train]\nsteps = 10\nrate = '0.5'\nclip = 3\n");
  const std::string path = scratch.write(
      "mine.ini",
      "\xEF\xBB\xBF; mine\r\nbase = base.ini\r\n[train]\r\nsteps=20 # more\r\nclip = 4");
  EXPECT_EQ(read(path, {"train.clip = 5", "data.shuffle=Yes"}), (Values{20, 0.5, true, 5, {}}));
}

TEST(Recipe, ReadsBackExactlyWhatItRecords) {
  const test::Scratch scratch;
  Values values{7, 0.1 + 0.2, true, std::nullopt, {"trunk", "msa"}};
  EXPECT_EQ(read(scratch.write("run.ini", format_recipe(values.settings()))), values);
}

TEST(Recipe, RefusalsNameTheFileAndTheKey) {
  const test::Scratch scratch;
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"[train]\nstep = 2", "unknown key 'train.step'; did you mean 'train.steps'?"},
           {"[train]\nshuffle = 1", "did you mean 'data.shuffle'?"},
           {"[train]\nrate = 0,5", "train.rate: expected a number"},
           {"[train]\nsteps = 1\nsteps = 2", "'train.steps' is set twice"},
           {"[train]\nsteps: 2", "steps: 2"},
           {"base = bad.ini", "cycle"},
           {"base = absent", "no recipe 'absent'"},
           {"format_version = 2", "format version 2"},
           {"", "is empty"}}) {
    const std::string message = error_from([&] { read(scratch.write("bad.ini", text)); });
    EXPECT_TRUE(contains(message, "bad.ini: "));
    EXPECT_TRUE(contains(message, cause));
  }
  EXPECT_TRUE(contains(error_from([] { read("", {"train.steps"}); }), "section.key=value"));
}

}  // namespace
}  // namespace stemloop::cli
