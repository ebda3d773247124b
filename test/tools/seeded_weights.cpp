#include "support/seeded_weights.hpp"

#include <string>

#include "cli/tool.hpp"
#include "io/safetensors.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("seeded_weights", "Write a checkpoint of seeded values, for tests and benchmarks",
                 "seeded_weights test/data/manifests/protenix-v2.tsv.gz seeded.safetensors");
  std::string manifest;
  std::string output;
  uint64_t seed = 0;
  tool.add("manifest", &manifest, "Names, shapes and ranges of the tensors").required();
  tool.add("output", &output, "Safetensors file, for rna-import").required();
  tool.add_seed(seed);

  return tool.run(argc, argv, [&] {
    io::write_safetensors(output,
                          test::SeededWeights(test::read_manifest(manifest), seed).tensors(), {});
  });
}
