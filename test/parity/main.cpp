#include <iostream>

#include "cli/tool.hpp"
#include "core/error.hpp"
#include "language.hpp"
#include "structure.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("parity", "Compare a model's every stage with a fixture that upstream's code made",
                 "parity protenix.safetensors hairpin.safetensors hairpin.json");
  std::string model_path;
  std::string fixture_path;
  parity::StructureCase source;
  ComputeOptions compute{.device = "cpu", .precision = Precision::kFp32};
  tool.add("model", &model_path, "A model file from rna-import").required();
  tool.add("fixture", &fixture_path, "Upstream's tensors for that model").required();
  tool.add("input", &source.input, "The job, FASTA or A3M file that the fixture was made from")
      .required();
  tool.add("--labels", &source.labels, "Read a training fixture's labels from this structure");
  tool.add("--components", &source.component_files,
           "Component CIF for residues that are not built in");
  tool.add_compute(compute);

  return tool.run(argc, argv, [&] {
    const ops::Runtime runtime = ops::start_runtime(compute);
    const io::Safetensors model(model_path);
    const io::Safetensors fixture(fixture_path);
    parity::Report report;
    if (fixture.tensors().contains("feature.restype")) {
      parity::check_structure_fixture(model, fixture, source, runtime, report);
    } else {
      parity::check_language_fixture(model, fixture, source.input, runtime, report);
    }
    report.note(runtime.describe());
    report.print(std::cout);
    if (report.checks() == 0) throw InputError(fixture_path, "holds nothing to compare");
    if (!report.misses().empty())
      throw Error(report.misses().size(), " tensors miss their tolerance");
  });
}
