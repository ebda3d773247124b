#include "cli/tool.hpp"
#include "core/log.hpp"
#include "lm/embed_fasta.hpp"
#include "weights/registry.hpp"

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("rna-embed", "Compute language-model features for RNA sequences",
                 "rna-embed --model aido.safetensors targets.fa -o features/");
  std::string input;
  std::string folder;
  std::string model;
  ComputeOptions compute;
  tool.add("sequences", &input, "RNA sequences in FASTA; - for stdin")
      .required()
      .value_name("FILE");
  tool.add("-o,--output", &folder, "Folder for NAME.emb and embeddings.tsv")
      .required()
      .value_name("DIR");
  tool.add("--model", &model, "A file, a registry name or bundled; default: the best installed")
      .value_name("MODEL");
  tool.add_compute(compute);

  return tool.run(argc, argv, [&] {
    if (folder == "-") throw UsageError("--output takes a folder: each record gets its own file");
    seq::FastaReader fasta(input);
    const ops::Runtime runtime = ops::start_runtime(compute);
    const io::Safetensors file(weights::find_model(weights::Family::kLanguage, model));
    const lm::Embedder embedder(file, runtime);
    log::note("using ", embedder.model().name, " (", runtime.describe(),
              "); licence: ", embedder.model().licence);
    lm::embed_fasta(fasta, embedder, runtime.precision(), folder);
  });
}
