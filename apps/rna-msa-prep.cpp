#include "cli/tool.hpp"
#include "seq/alignment_prep.hpp"
#include "seq/sequence.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-msa-prep", "Convert alignments to feature files for rna-fold-predict",
                 "rna-msa-prep hairpin.a3m -o features/");
  std::vector<std::string> inputs;
  std::string output;
  std::string query;
  std::string molecule = "rna";
  seq::AlignmentOptions options;
  int threads = 0;
  tool.add("alignments", &inputs, "A3M, Stockholm or aligned FASTA, query first; - for stdin")
      .required()
      .value_name("FILE");
  tool.add("-o,--output", &output, "Folder for NAME.msa; for one input also FILE.msa or -")
      .required()
      .value_name("DIR");
  tool.add("--max-depth", &options.max_depth, "Distinct rows to keep").range(1, 1e7);
  tool.add("--query", &query, "The expected query; selects among alignments in one file")
      .value_name("SEQUENCE");
  tool.add("--molecule", &molecule, "What is aligned").choices({"rna", "protein"});
  tool.add_threads(threads);

  return tool.run(argc, argv, [&] {
    if (molecule == "protein") options.molecule = seq::Molecule::kProtein;
    if (!query.empty()) options.query = seq::normalise_sequence(options.molecule, query, "--query");
    seq::prepare_alignments(inputs, output, options, threads);
  });
}
