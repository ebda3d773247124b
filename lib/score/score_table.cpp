#include "score/score_table.hpp"

#include <algorithm>
#include <filesystem>
#include <future>
#include <gemmi/util.hpp>
#include <map>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "io/output.hpp"
#include "io/table.hpp"

namespace stemloop::score {
namespace {

constexpr size_t kColumns = 15;

std::string header() {
  return io::tsv_row({"model", "native", "tm_score", "paired", "native_length", "model_length",
                      "rmsd", "mismatches", "pairing", "model_chains", "native_chains",
                      "model_label_chains", "native_label_chains", "status", "notes"});
}

std::string comparison_row(const std::string& model, const std::string& native,
                           const Comparison& result) {
  return io::tsv_row({model, native, result.fit ? io::fixed(result.fit->score, 4) : "",
                      std::to_string(result.paired), std::to_string(result.native.length),
                      std::to_string(result.model.length),
                      result.fit ? io::fixed(result.rmsd, 2) : "",
                      std::to_string(result.mismatches), result.by_number ? "number" : "sequence",
                      result.model.chains, result.native.chains, result.model.label_chains,
                      result.native.label_chains, result.fit ? "ok" : "too_few_pairs",
                      gemmi::join_str(result.notes, "; ")});
}

std::string error_row(const std::string& model, const std::string& native,
                      const std::string& message) {
  std::vector<std::string> cells{model, native};
  cells.resize(kColumns - 2);
  cells.insert(cells.end(), {"error", message});
  return io::tsv_row(cells);
}

std::string too_few_pairs(const std::string& model, const std::string& native, int paired) {
  return cat(model, ": only ", paired, " residue(s) pair with ", native, " and a score needs ",
             kFewestPairs, "; check the chains, sequences and residue numbers");
}

std::string matrix_table(const RigidMotion& motion) {
  std::string text = "axis\ttranslation\trotation_x\trotation_y\trotation_z\n";
  for (size_t row = 0; row < 3; ++row) {
    text += cat("xyz"[row], '\t', io::fixed(motion.translation[row], 10));
    for (size_t k = 0; k < 3; ++k) text += '\t' + io::fixed(motion.rotation[3 * row + k], 10);
    text += '\n';
  }
  return text;
}

mol::CoordinateFormat format_for(const std::string& path) {
  return gemmi::iends_with(path, ".pdb") || gemmi::iends_with(path, ".ent")
             ? mol::CoordinateFormat::kPdb
             : mol::CoordinateFormat::kMmcif;
}

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    if (std::ranges::count(outputs, output) > 1) {
      throw UsageError("two outputs go to '", output, "'; give each its own file");
    }
    if (output.ends_with(".gz")) throw UsageError(output, ": output is not compressed; drop .gz");
    std::error_code absent;
    for (const std::string& input : inputs) {
      if (std::filesystem::equivalent(output, input, absent)) {
        throw UsageError(output, " is also an input; choose another name");
      }
    }
  }
}

enum Column : uint8_t { kModel, kNative, kModelChain, kNativeChain };

// One folder serves the whole table, so that a missing file is never replaced by a namesake.
std::filesystem::path base_folder(const std::string& table, const std::vector<io::TableRow>& rows) {
  using std::filesystem::path;
  const auto holds_any = [&](const path& folder) {
    return std::ranges::any_of(rows, [&](const io::TableRow& row) {
      std::error_code absent;
      return std::ranges::any_of(std::array{kModel, kNative}, [&](Column column) {
        const path file = row.cells[column];
        return file.is_relative() && std::filesystem::is_regular_file(folder / file, absent);
      });
    });
  };
  path beside = path(table).parent_path();
  if (holds_any(beside)) return beside;
  for (const path& folder : {path("."), beside / ".."}) {
    if (!holds_any(folder)) continue;
    log::note("no listed file is beside the table, so paths start from ",
              std::filesystem::canonical(folder).string());
    return folder;
  }
  return beside;
}

struct Outcome {
  std::string row;
  std::string failure;
  bool has_notes = false;
};

class TableScorer {
 public:
  TableScorer(const std::string& table, const ScoreOptions& options)
      : options_(options),
        rows_(io::read_table(table, {"model", "native"}, {"model_chain", "native_chain"})) {
    if (rows_.empty()) throw InputError(table, "no pairs below the header");
    folder_ = base_folder(table, rows_);
    // A deferred future reads its file once, on the first thread that asks, and keeps any error.
    for (const io::TableRow& row : rows_) {
      std::shared_future<Trace>& native = natives_[native_key(row)];
      if (native.valid()) continue;
      native = std::async(std::launch::deferred, [this, &row] {
        return read(row.cells[kNative], row.cells[kNativeChain], options_.native_chains);
      });
    }
  }

  [[nodiscard]] const std::vector<io::TableRow>& rows() const { return rows_; }

  [[nodiscard]] Outcome score(const io::TableRow& row) const {
    const std::string& model = row.cells[kModel];
    const std::string& native = row.cells[kNative];
    try {
      const Trace model_trace = read(model, row.cells[kModelChain], options_.model_chains);
      const std::shared_future<Trace> native_trace = natives_.at(native_key(row));
      const Comparison result = compare(model_trace, native_trace.get(), options_.rules);
      return {comparison_row(model, native, result),
              result.fit ? "" : too_few_pairs(model, native, result.paired), !result.notes.empty()};
    } catch (const std::exception& error) {
      return {error_row(model, native, error.what()), error.what()};
    }
  }

 private:
  using Key = std::pair<std::string, std::string>;

  static Key native_key(const io::TableRow& row) {
    return {row.cells[kNative], row.cells[kNativeChain]};
  }

  [[nodiscard]] Trace read(const std::string& path, const std::string& chains,
                           ChainChoice choice) const {
    if (path.empty() || path == "-") throw Error("each row needs a model file and a native file");
    if (!chains.empty()) choice.ids = chains;
    return read_trace(mol::load_structure_file(folder_ / path), choice, options_.rules);
  }

  std::filesystem::path folder_;
  const ScoreOptions& options_;
  std::vector<io::TableRow> rows_;
  std::map<Key, std::shared_future<Trace>> natives_;
};

}  // namespace

void score_pair(const std::string& model, const std::string& native, const ScoreOptions& options,
                const SuperpositionFiles& files) {
  if (model == "-" && native == "-") throw UsageError("only one structure can be standard input");
  check_outputs({options.output, files.matrix, files.moved_model}, {model, native});
  const mol::StructureFile model_file = mol::load_structure_file(model);
  const Trace model_trace = read_trace(model_file, options.model_chains, options.rules);
  const Trace native_trace =
      read_trace(mol::load_structure_file(native), options.native_chains, options.rules);
  const Comparison result = compare(model_trace, native_trace, options.rules);

  // Everything that can fail comes before the first file appears.
  std::vector<std::pair<io::Output, std::string>> outputs;
  if (result.fit && !files.moved_model.empty()) {
    outputs.emplace_back(files.moved_model, mol::moved_structure(model_file, result.fit->motion,
                                                                 format_for(files.moved_model)));
  }
  if (result.fit && !files.matrix.empty()) {
    outputs.emplace_back(files.matrix, matrix_table(result.fit->motion));
  }
  outputs.emplace_back(options.output, header() + comparison_row(model, native, result));
  for (auto& [output, text] : outputs) {
    output.write(text);
    output.commit();
  }
  if (!result.fit) throw Error(too_few_pairs(model, native, result.paired));
  for (const std::string& note : result.notes) log::warn(note);
}

void score_table(const std::string& table, const ScoreOptions& options, int threads) {
  check_outputs({options.output}, {table});
  const TableScorer scorer(table, options);
  const std::vector<io::TableRow>& rows = scorer.rows();
  io::Output output(options.output);
  std::vector<Outcome> outcomes(rows.size());
  parallel_for(std::ssize(rows), threads, [&](int64_t i) { outcomes[i] = scorer.score(rows[i]); });

  output.write(header());
  for (const Outcome& outcome : outcomes) output.write(outcome.row);
  output.commit();

  if (const auto noted = std::ranges::count(outcomes, true, &Outcome::has_notes); noted > 0) {
    log::note(noted, " of ", rows.size(), " pairs have an entry in the notes column");
  }
  int failed = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (outcomes[i].failure.empty()) continue;
    log::error(table, ": line ", rows[i].line, ": ", outcomes[i].failure);
    ++failed;
  }
  if (failed > 0) throw Error(failed, " of ", rows.size(), " pairs have no score");
}

}  // namespace stemloop::score
