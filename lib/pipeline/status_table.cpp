#include "pipeline/status_table.hpp"

#include "core/error.hpp"
#include "io/table.hpp"

namespace stemloop::pipeline {

std::string status_table(const std::vector<Status>& rows) {
  const std::vector<std::string> header{
      "target",       "status",        "model",           "language_model", "alignment_depth",
      "chain_depths", "seeds",         "tokens",          "models",         "plddt",
      "ptm",          "ranking_score", "backbone_breaks", "name",           "message"};
  std::string table = io::tsv_row(header);
  for (const Status& row : rows) {
    const char* unfinished = row.failure.empty() ? "pending" : "failed";
    std::vector<std::string> cells{row.target, row.outcome ? "ok" : unfinished, row.model};
    if (row.outcome) {
      const Outcome& outcome = *row.outcome;
      cells.insert(cells.end(),
                   {outcome.language_model, cat(outcome.alignment_depth), outcome.chain_depths,
                    outcome.seeds, cat(outcome.tokens), cat(outcome.models),
                    io::fixed(outcome.plddt, 2), io::fixed(outcome.ptm, 4),
                    io::fixed(outcome.ranking_score, 4), cat(outcome.backbone_breaks)});
    }
    cells.resize(header.size() - 2);
    cells.insert(cells.end(), {row.name, row.failure});
    table += io::tsv_row(cells);
  }
  return table;
}

}  // namespace stemloop::pipeline
