#include "pipeline/fold_validation.hpp"

#include <cmath>

#include "core/log.hpp"
#include "fold/inference.hpp"
#include "score/lddt.hpp"
#include "score/tm_score.hpp"

namespace stemloop::pipeline {
namespace {

// The atoms that the experiment resolved, with equivalent ones such as OP1 and OP2 matched.
struct Observed {
  std::vector<mol::Point> model, native;
  std::vector<int> residues;
  std::vector<float> plddt;
  std::vector<mol::Point> model_trace, native_trace;  // C1' of RNA.
};

Observed observe(const data::Example& example, const mol::Sample& sample) {
  const mol::Complex& complex = example.complex;
  const at::ArrayRef<float> flat(sample.positions.front().data(), 3 * sample.positions.size());
  const Tensor x = fold::pad_to_windows(at::tensor(flat).view({1, -1, 3})).unsqueeze(1);
  const fold::Labels labels =
      fold::match_symmetric_atoms(fold::make_labels({example}), {example}, x);
  const auto positions = labels.positions.accessor<float, 3>();
  const auto resolved = labels.resolved.accessor<bool, 2>();
  Observed observed;
  for (int i = 0; i < std::ssize(complex.atoms); ++i) {
    if (!resolved[0][i]) continue;
    const int residue = complex.tokens[complex.atoms[i].token].residue;
    observed.model.push_back(sample.positions[i]);
    observed.native.push_back({positions[0][i][0], positions[0][i][1], positions[0][i][2]});
    observed.residues.push_back(residue);
    observed.plddt.push_back(sample.atom_plddt[i]);
    const bool is_rna =
        complex.chains[complex.residues[residue].chain].molecule == seq::Molecule::kRna;
    if (is_rna && complex.atoms[i].name == "C1'") {
      observed.model_trace.push_back(observed.model.back());
      observed.native_trace.push_back(observed.native.back());
    }
  }
  return observed;
}

void add_sample(TargetScores& scores, const Observed& observed, int residue_count, double share) {
  const auto length = static_cast<int>(observed.native_trace.size());
  if (length >= score::kFewestPairs) {
    scores.tm_score +=
        share * score::search_tm_score(observed.model_trace, observed.native_trace, length).score;
  }
  const score::Lddt lddt =
      score::lddt(observed.model, observed.native, observed.residues, residue_count);
  scores.lddt += share * lddt.overall;

  std::vector<report::Mean> plddt(residue_count);
  for (size_t i = 0; i < observed.plddt.size(); ++i) {
    plddt[observed.residues[i]].add(observed.plddt[i]);
  }
  report::Mean predicted;
  report::Mean error;
  for (int residue = 0; residue < residue_count; ++residue) {
    if (std::isnan(lddt.by_residue[residue])) continue;
    predicted.add(plddt[residue].value());
    error.add(std::abs(plddt[residue].value() - lddt.by_residue[residue]));
    scores.residues.add(plddt[residue].value(), lddt.by_residue[residue]);
  }
  scores.plddt += share * predicted.value();
  scores.plddt_error += share * error.value();
}

// A model that has diverged scores 0, so that early stopping can fall back on an earlier one.
std::vector<mol::Sample> predict(const fold::Network& network, const fold::InferenceTarget& target,
                                 const weights::Sampling& sampling, const std::string& name) {
  try {
    return std::move(fold::infer(network, {target}, sampling)[0].samples);
  } catch (const fold::NotFinite&) {
    log::warn("the prediction for ", name, " is not finite, and scores 0");
    return {};
  }
}

}  // namespace

std::vector<TargetScores> Validation::score(const nn::NamedTensors& parameters,
                                            const weights::Sampling& sampling, const Random& random,
                                            const train::Processes& processes) const {
  const at::NoGradGuard no_gradients;
  const fold::Network network(nn::Scope(parameters, processes.runtime()));
  std::vector<TargetScores> scores(targets.size());
  for (size_t i = processes.rank(); i < targets.size(); i += processes.count()) {
    const data::Example example = inputs.example(targets[i]);
    const mol::Complex& complex = example.complex;
    const fold::SeededDraws draws(random.fork(example.name), sampling);
    const fold::Features features = inputs.featurize(complex, draws).to(processes.runtime().device);
    const auto samples = predict(network, {complex, features, draws}, sampling, example.name);
    if (samples.empty()) scores[i].plddt_error = 1;
    for (const mol::Sample& sample : samples) {
      add_sample(scores[i], observe(example, sample), static_cast<int>(complex.residues.size()),
                 1.0 / sampling.samples);
    }
  }
  // TargetScores holds only doubles, which are zero in all processes but one.
  const auto values = static_cast<int64_t>(scores.size() * sizeof(TargetScores) / sizeof(double));
  const Tensor all = at::from_blob(scores.data(), {values}, at::kDouble);
  all.copy_(processes.sum(all));
  return scores;
}

train::Scores summarise(const std::vector<TargetScores>& scores, bool confidence_first) {
  report::Mean tm_score;
  report::Mean lddt;
  report::Mean error;
  report::Correlation residues;
  report::Correlation chains;
  for (const TargetScores& target : scores) {
    tm_score.add(target.tm_score);
    lddt.add(target.lddt);
    error.add(target.plddt_error);
    residues.add(target.residues);
    chains.add(target.plddt, target.lddt);
  }
  // lDDT decides before TM-score, which varies far more between samples.
  train::Scores summary{{"lddt", lddt.value()},
                        {"tm_score", tm_score.value()},
                        {"plddt_r_by_residue", residues.pearson()},
                        {"plddt_r_by_target", chains.pearson()},
                        {"plddt_error", error.value()}};
  if (confidence_first) std::swap(summary[0], summary[2]);
  return summary;
}

}  // namespace stemloop::pipeline
