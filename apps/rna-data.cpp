#include "cli/commands.hpp"
#include "data/make_set.hpp"

namespace {

using namespace stemloop;

// Options that override the preset, wherever they stand on the command line.
struct Choices {
  std::string preset, entries, clusters, released_from, released_until;
  std::optional<int> shortest, longest, most_chains;
  std::optional<double> resolution, one_base, unknown, cluster_identity, drop_identity;
  bool unique = false, targets = false;

  void add_to(cli::Tool& tool) {
    tool.add("--preset", &preset, "The paper's training set, or its RecentPDB-RNA test set")
        .choices({"paper", "recent-pdb"});
    tool.add("--entries", &entries,
             "A chain with the strands it pairs with (default), a chain alone, or a whole file")
        .choices({"paired", "single", "file"});
    tool.add("--min-length", &shortest, "Fewest nucleotides");
    tool.add("--max-length", &longest, "Most nucleotides");
    tool.add("--max-resolution", &resolution, "Worst resolution, in angstroms");
    tool.add("--max-one-base", &one_base, "Largest share of one base").range(0, 1);
    tool.add("--max-unknown", &unknown, "Largest share of unknown bases").range(0, 1);
    tool.add("--max-chains", &most_chains, "Most polymer chains in the file");
    tool.add("--released-from", &released_from, "First date, or any").value_name("YYYY-MM-DD");
    tool.add("--released-until", &released_until, "Last date, or any").value_name("YYYY-MM-DD");
    tool.add("--unique", &unique, "Keep only the best entry of each sequence");
    tool.add("--drop-identity", &drop_identity, "Leave out entries this identical to --against")
        .range(0, 1);
    tool.add("--clusters", &clusters, "By sequence (default), or by RNA3DB's own folders")
        .choices({"sequence", "rna3db", "rna3db-component"});
    tool.add("--cluster-identity", &cluster_identity, "Identity that joins a cluster; default 0.8")
        .range(0.7, 1);
    tool.add("--targets", &targets, "Also write targets.fasta and natives/, for evaluation");
  }

  [[nodiscard]] data::Selection selection() const {
    data::Selection chosen = data::preset(preset);
    const auto set = [](auto& setting, const auto& given) { setting = given.value_or(setting); };
    set(chosen.filter.shortest, shortest);
    set(chosen.filter.longest, longest);
    set(chosen.filter.worst_resolution, resolution);
    set(chosen.filter.most_of_one_base, one_base);
    set(chosen.filter.most_unknown, unknown);
    set(chosen.filter.most_chains, most_chains);
    set(chosen.clusters.identity, cluster_identity);
    set(chosen.drop_identity, drop_identity);
    if (resolution == 0) chosen.filter.needs_resolution = false;
    const auto set_date = [](std::string& setting, const std::string& given) {
      if (!given.empty()) setting = given == "any" ? "" : given;
    };
    set_date(chosen.filter.released_from, released_from);
    set_date(chosen.filter.released_until, released_until);
    chosen.unique = chosen.unique || unique;
    chosen.targets = chosen.targets || targets;
    if (entries == "single" || targets) chosen.grouping = data::Grouping::kSingle;
    if (entries == "paired") chosen.grouping = data::Grouping::kPaired;
    if (entries == "file") chosen.grouping = data::Grouping::kFile;
    if (clusters == "rna3db") chosen.clusters.by = data::Clustering::kRna3dbCluster;
    if (clusters == "rna3db-component") chosen.clusters.by = data::Clustering::kRna3dbComponent;
    return chosen;
  }
};

int structures(cli::Tool& tool, int argc, char** argv) {
  data::SetRequest request;
  Choices choices;
  tool.add("structures", &request.inputs, "PDB or mmCIF files, or folders of them at any depth")
      .required()
      .value_name("DIR");
  tool.add("-o,--output", &request.output, "Folder for the set").required().value_name("DIR");
  tool.add("--msa", &request.alignments, "Alignments, matched by sequence").value_name("DIR");
  tool.add("--max-depth", &request.max_depth, "Distinct rows to keep of each").range(1, 1e7);
  tool.add("--components", &request.component_files, "CIF that describes modified residues")
      .value_name("FILE");
  tool.add("--against", &request.against, "Report identity to this set, folder or FASTA file")
      .value_name("SET");
  choices.add_to(tool);
  tool.add_threads(request.threads);
  return tool.run(argc, argv, [&] {
    request.selection = choices.selection();
    data::make_set(request);
  });
}

}  // namespace

int main(int argc, char** argv) {
  return cli::run_command("rna-data", "Make training and test sets",
                          {{"structures", "Make a set for rna-fold-train from PDB or mmCIF files",
                            "rna-data structures pdbs/ --msa a3ms/ -o set/", structures}},
                          argc, argv);
}
