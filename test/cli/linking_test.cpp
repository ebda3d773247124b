#include <gtest/gtest.h>

#include "support/errors.hpp"
#include "support/process.hpp"

namespace stemloop {
namespace {

std::string libraries_of(const std::string& tool) {
  const test::Result result = test::run({"ldd", test::tool_path(tool)});
  EXPECT_EQ(result.status, 0) << result.err;
  return result.out;
}

// Loading libtorch takes a fifth of a second, and pipelines start these tools thousands of times.
TEST(Linking, SmallToolsLeaveOutLibtorch) {
  EXPECT_TRUE(test::contains(libraries_of("rna-embed"), "libtorch"));
  for (const char* tool : {"rna-data", "rna-import", "rna-msa-prep", "rna-tmscore"}) {
    EXPECT_FALSE(test::contains(libraries_of(tool), "libtorch")) << tool;
  }
}

}  // namespace
}  // namespace stemloop
