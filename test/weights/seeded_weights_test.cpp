#include "support/seeded_weights.hpp"

#include <gmock/gmock.h>

#include "support/files.hpp"

namespace stemloop::test {
namespace {

// The values are NumPy's, from the script that seeded the weights behind the parity fixtures.
TEST(SeededWeights, EqualThoseOfTheFixtures) {
  const Scratch scratch;
  const std::string manifest =
      scratch.write("manifest.tsv", "name\tshape\toffset\tscale\nnorm.weight\t2x2\t1\t0.2\n");
  const SeededWeights weights(read_manifest(manifest), /*seed=*/5);
  const auto values = weights.tensors().at("norm.weight").as<float>();
  EXPECT_THAT(std::vector(values.begin(), values.end()),
              testing::ElementsAre(0x1.083f26p+0F, 0x1.999a46p-1F, 0x1.d5a7c4p-1F, 0x1.287706p+0F));
}

}  // namespace
}  // namespace stemloop::test
