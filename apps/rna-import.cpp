#include <string>

#include "cli/tool.hpp"
#include "core/error.hpp"
#include "io/output.hpp"
#include "weights/import.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-import",
                 "Convert a Protenix or AIDO.RNA checkpoint to a model file, running none of its "
                 "code.\nAIDO.RNA is licensed for non-commercial use only.",
                 "rna-import protenix_base_default_v1.0.0.pt -o protenix.safetensors");
  std::string input;
  std::string output;
  std::string name;
  bool check = false;
  tool.add("checkpoint", &input, "A torch.save or safetensors file, or a folder of shards")
      .required()
      .value_name("PATH");
  tool.add("-o,--output", &output, "Model file; - for stdout").value_name("FILE");
  tool.add("--as", &name, "The published model that this is, if it was renamed").value_name("NAME");
  tool.add("--check", &check, "Verify a model file's hash and print its description instead");

  return tool.run(argc, argv, [&] {
    if (check) {
      io::write_file(output.empty() ? "-" : output, weights::verify_model(input));
    } else if (output.empty()) {
      throw UsageError("name the model file to write with -o");
    } else {
      weights::import_checkpoint(input, name, output);
    }
  });
}
