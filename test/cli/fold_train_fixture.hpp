#pragma once

#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "core/error.hpp"
#include "io/table.hpp"
#include "nn/parameters.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::test {

using Words = std::vector<std::string>;

constexpr const char* kRecipe = R"(base = small
[model]
language_model = ""
[architecture]
c_s = 24
c_z = 16
c_input = 16
c_atom = 16
atom_heads = 2
c_token = 24
atom_blocks = 1
pairformer_blocks = 1
diffusion_blocks = 1
[sampling]
cycles = 1
steps = 5
[batch]
crop_tokens = 10
[step]
cycles = 2
diffusion_samples = 2
rollout_steps = 2
match_symmetric_atoms = true
[train]
steps = 60
warmup_steps = 5
rate = 0.02
log_every = 10
)";

class RnaFoldTrain : public testing::Test {
 protected:
  RnaFoldTrain() {
    scratch.write_gzip("set/s2m.pdb.gz", read_file(source_path("examples/s2m_1xjr.pdb")));
  }

  // Each setting is a --set, but for words that start with a dash, which take the next word too.
  [[nodiscard]] Words command(const std::string& folder, const Words& settings) const {
    Words words{tool_path("rna-fold-train"), "--device", "cpu", "--threads", "1", "-o",
                scratch.path(folder)};
    for (const auto& [option, value] :
         {std::pair{"--recipe", recipe}, {"--data", scratch.path("set")}}) {
      if (std::ranges::count(settings, option) == 0) words.insert(words.end(), {option, value});
    }
    for (auto word = settings.begin(); word != settings.end(); ++word) {
      words.push_back(word->starts_with('-') ? *word++ : "--set");
      words.push_back(*word);
    }
    return words;
  }

  [[nodiscard]] Result train(const std::string& folder, const Words& settings = {}) const {
    const Words words = command(folder, settings);
    return run_tool("rna-fold-train", {words.begin() + 1, words.end()});
  }

  Result succeed(const std::string& folder, const Words& settings = {}) {
    Result result = train(folder, settings);
    EXPECT_EQ(result.status, 0) << result.err;
    return result;
  }

  [[nodiscard]] std::string model(const std::string& folder) const {
    return scratch.path(folder + "/model.safetensors");
  }
  [[nodiscard]] nn::NamedTensors tensors(const std::string& folder) const {
    return nn::map_tensors(io::Safetensors(model(folder)));
  }
  [[nodiscard]] weights::FoldModel description(const std::string& folder) const {
    return weights::describe_fold_model(io::Safetensors(model(folder)));
  }

  // The first words of the names of the tensors that differ or are new.
  [[nodiscard]] std::set<std::string> changed(const std::string& from,
                                              const std::string& to) const {
    const nn::NamedTensors before = tensors(from);
    std::set<std::string> modules;
    for (const auto& [name, value] : tensors(to)) {
      if (!before.contains(name) || !at::equal(before.at(name), value)) {
        modules.insert(name.substr(0, name.find('.')));
      }
    }
    return modules;
  }

  // Five stretches of the example, which are five clusters.
  std::string write_fragments() {
    std::istringstream lines(read_file(source_path("examples/s2m_1xjr.pdb")));
    std::vector<std::string> fragments(5);
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("ATOM")) continue;
      const size_t fragment = (std::stoul(line.substr(22, 4)) - 2) / 9;
      if (fragment < fragments.size()) fragments[fragment] += line + "\n";
    }
    for (size_t i = 0; i < fragments.size(); ++i) {
      scratch.write(cat("fragments/part", i, ".pdb"), fragments[i]);
    }
    return scratch.path("fragments");
  }

  Scratch scratch;
  std::string recipe = scratch.write("recipe.ini", kRecipe);
};

}  // namespace stemloop::test
