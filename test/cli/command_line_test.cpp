#include <gtest/gtest.h>

#include "cli/tool.hpp"
#include "core/error.hpp"
#include "support/errors.hpp"
#include "support/process.hpp"

namespace stemloop::cli {
namespace {

using Words = std::vector<std::string>;
using test::contains;

class CommandLine : public testing::Test {
 protected:
  test::Result run(Words words, const std::function<void()>& body = [] {}) {
    Tool tool("rna-demo", "Demonstrate", "rna-demo  a.fa -o out/\nrna-demo b.fa");
    tool.add("inputs", &inputs_, "Files").required();
    tool.add("--set", &overrides_, "Overrides");
    tool.add("--steps", &steps_, "Steps").range(1, 1000);
    tool.add("--rate", &rate_, "Rate");
    tool.add("--format", &format_, "Format").choices({"cif", "pdb"});
    tool.add("--force", &force_, "Force");
    tool.add_seed(seed_);
    tool.add_compute(compute_);
    words.insert(words.begin(), "rna-demo");
    std::vector<char*> argv;
    for (std::string& word : words) argv.push_back(word.data());
    testing::internal::CaptureStdout();
    testing::internal::CaptureStderr();
    const int status = tool.run(static_cast<int>(argv.size()), argv.data(), body);
    return {status, testing::internal::GetCapturedStdout(), testing::internal::GetCapturedStderr()};
  }

  Words inputs_, overrides_;
  std::optional<int> steps_;
  double rate_ = 0.25;
  std::string format_ = "cif";
  bool force_ = false;
  uint64_t seed_ = 101;
  ComputeOptions compute_;
};

TEST_F(CommandLine, FillsEveryKindOfDestination) {
  const test::Result result =
      run({"--set", "a=1 2", "my file.fa", "--set", "b=2", "-", "--seed", "010", "--rate=-1e-3",
           "--force", "--precision", "bf16", "--device", "cuda:1", "--threads", "3", "c.fa"});
  ASSERT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(inputs_, (Words{"my file.fa", "-", "c.fa"}));
  EXPECT_EQ(overrides_, (Words{"a=1 2", "b=2"}));
  EXPECT_EQ(seed_, 10);
  EXPECT_EQ(rate_, -1e-3);
  EXPECT_EQ(steps_, std::nullopt);
  EXPECT_TRUE(force_);
  EXPECT_EQ(compute_.precision, Precision::kBf16);
  EXPECT_EQ(compute_.device, "cuda:1");
  EXPECT_EQ(compute_.threads, 3);
}

TEST_F(CommandLine, BadUsageIsOneLineAndStatus2) {
  for (const auto& [words, cause] : std::vector<std::pair<Words, std::string>>{
           {{}, "inputs is required"},
           {{"--stesp=3"}, "did you mean '--steps'?"},
           {{"a", "--steps", "0"}, "--steps: expected 1 to 1000, found 0"},
           {{"a", "--steps", "2.5"}, "--steps: expected a whole number"},
           {{"a", "--steps", ""}, "--steps: expected a number"},
           {{"a", "--seed", "-1"}, "--seed: expected a whole number from 0"},
           {{"a", "--seed", "99999999999999999999"}, "out of range"},
           {{"a", "--rate", "0,5"}, "--rate: expected a number such as 0.5"},
           {{"a", "--rate", "nan"}, "--rate: expected a number"},
           {{"a", "--format", "xyz"}, "one of cif, pdb"},
           {{"a", "--device", "gpu"}, "auto, cpu, cuda or cuda:N"}}) {
    const test::Result result = run(words, [] { ADD_FAILURE() << "the body ran"; });
    EXPECT_EQ(result.status, 2) << cause;
    EXPECT_TRUE(contains(result.err, cause));
    EXPECT_EQ(result.err.find('\n'), result.err.size() - 1) << result.err;
  }
}

TEST_F(CommandLine, AFailureNamesTheToolEvenWhenQuiet) {
  const test::Result result = run({"a", "--quiet"}, [] { throw InputError("a.fa", "line ", 2); });
  EXPECT_EQ(result.status, 1);
  EXPECT_EQ(result.err, "rna-demo: a.fa: line 2\n");
}

TEST_F(CommandLine, HelpAndVersionNeedNoOtherArguments) {
  const test::Result help = run({"--help"});
  EXPECT_EQ(help.status, 0);
  EXPECT_TRUE(contains(help.out, "0.25"));
  EXPECT_TRUE(contains(help.out, "\n  rna-demo  a.fa -o out/\n  rna-demo b.fa\n"));
  EXPECT_EQ(run({"--version"}).out, "rna-demo (Stemloop) " + version() + "\n");
}

}  // namespace
}  // namespace stemloop::cli
