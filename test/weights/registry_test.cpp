#include "weights/registry.hpp"

#include <gtest/gtest.h>

#include <cstdlib>

#include "support/errors.hpp"
#include "support/files.hpp"

namespace stemloop::weights {
namespace {

using test::contains;
using test::error_from;

class Registry : public testing::Test {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread is running.
  void SetUp() override { setenv("STEMLOOP_HOME", home.path().c_str(), 1); }
  void TearDown() override { unsetenv("STEMLOOP_HOME"); }
  // NOLINTEND(concurrency-mt-unsafe)

  std::string install(const std::string& name) {
    return home.write("models/" + name + ".safetensors", "");
  }

  test::Scratch home;
};

TEST_F(Registry, TheDefaultIsTheBestInstalledOfItsFamily) {
  const std::string tiny = install("protenix_tiny_default_v0.5.0");
  install("AIDO.RNA-1.6B");
  const std::string language = install("AIDO.RNA-650M");
  EXPECT_EQ(find_model(Family::kFold, ""), tiny);
  EXPECT_EQ(find_model(Family::kLanguage, ""), language);
  install("protenix-v2");
  const std::string base = install("protenix_base_default_v1.0.0");
  EXPECT_EQ(find_model(Family::kFold, ""), base);
}

TEST_F(Registry, TakesPathsAndNames) {
  const std::string own = install("own");
  EXPECT_EQ(find_model(Family::kFold, own), own);
  EXPECT_EQ(find_model(Family::kFold, "own"), own);
}

TEST_F(Registry, AbsentModelsComeWithARemedy) {
  EXPECT_TRUE(contains(error_from([] { find_model(Family::kFold, "protenix-v2"); }),
                       "make weights MODELS=protenix-v2"));
  EXPECT_TRUE(contains(error_from([] { find_model(Family::kLanguage, "aido"); }), "AIDO.RNA-650M"));
  EXPECT_TRUE(contains(error_from([&] { find_model(Family::kFold, home.path()); }), "rna-import"));
}

}  // namespace
}  // namespace stemloop::weights
