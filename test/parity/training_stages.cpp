#include <cmath>
#include <cstring>
#include <limits>

#include "core/error.hpp"
#include "fold/objective.hpp"
#include "io/locations.hpp"
#include "replay.hpp"
#include "stages.hpp"
#include "support/seeded_weights.hpp"

namespace stemloop::parity {
namespace {

constexpr double kGradientTolerance = 2e-4;

data::Example stored_labels(const Run& run) {
  const Tensor positions = fixture_tensor(run.fixture, "label.coordinate").to(at::kFloat);
  const Tensor mask = fixture_tensor(run.fixture, "label.coordinate_mask").to(at::kByte);
  data::Example example{.complex = run.target.complex};
  example.positions.resize(positions.size(0));
  std::memcpy(example.positions.data(), positions.const_data_ptr(), positions.nbytes());
  example.resolved.assign(mask.const_data_ptr<uint8_t>(),
                          mask.const_data_ptr<uint8_t>() + mask.numel());
  return example;
}

double gradient_norm(const nn::NamedTensors& parameters, const std::string& name) {
  const auto found = parameters.find(name);
  if (found == parameters.end() || !found->second.grad().defined()) return -1;
  return found->second.grad().to(at::kDouble).norm().item<double>();
}

// Entry i belongs to row i of the model's manifest, and is -1 for no gradient.
void check_gradient_norms(const Run& run, const nn::NamedTensors& parameters, Report& report) {
  // In a build folder, the share folder is a link into the repository.
  const auto manifests = canonical(io::share_folder()).parent_path() / "test/data/manifests";
  const test::Manifest manifest = test::read_manifest(manifests / (run.model.name + ".tsv.gz"));
  const Tensor norms = fixture_tensor(run.fixture, "grad.norms");
  std::pair<double, std::string> worst;
  for (int64_t i = 0; i < std::ssize(manifest); ++i) {
    const std::string& name = manifest[i].name;
    const auto expected = norms[i].item<double>();
    const double actual = gradient_norm(parameters, name);
    // A bias that shifts all of a softmax's logits alike, or all atoms alike, has no gradient in
    // exact arithmetic. Both sides hold only rounding, measured against the weight beside it.
    const bool cancels = name.ends_with("attention_pair_bias.layernorm_z.bias") ||
                         name.ends_with("averaging.layernorm_z.bias") ||
                         name.ends_with("atom_attention_decoder.layernorm_q.bias");
    const double scale = cancels ? norms[i - 1].item<double>() : expected;
    double error = actual == expected ? 0 : std::abs((actual - expected) / scale);
    if (std::isnan(error)) error = std::numeric_limits<double>::infinity();
    worst = std::max(worst, {error, name});
  }
  report.add("grad.norms", worst.first, kGradientTolerance);
  report.note(cat("the worst of ", manifest.size(), " gradient norms is ", worst.second));
}

}  // namespace

nn::NamedTensors training_stages(const Run& run, const std::string& labels, Report& report) {
  const at::Device device = run.runtime.device;
  fold::Batch batch;
  batch.examples = {labels.empty() ? stored_labels(run)
                                   : data::label_complex(run.target.complex, labels)};
  batch.examples[0].resolution = fixture_tensor(run.fixture, "feature.resolution").item<float>();
  batch.features = run.target.features.to(device);
  batch.labels = fold::make_labels(batch.examples).to(device);

  // The fixtures raise the bond and PAE weights to 1, so that every term has a gradient.
  fold::StepOptions options{.cycles = run.model.sampling.cycles,
                            .diffusion_samples = run.model.sampling.samples,
                            .rollout = run.model.sampling,
                            .weights = {.bond = 1, .pae = 1}};
  options.rollout.samples = 1;
  const nn::NamedTensors parameters =
      nn::trainable_tensors(run.weights, weights::fold_layout(run.model.architecture), device);
  Recorder recorder;
  const fold::Objective objective =
      fold::evaluate_objective(fold::Network(nn::Scope(parameters, run.runtime)), batch, options,
                               ReplayedDraws(run.fixture), {});
  objective.x_denoised.retain_grad();
  objective.total.backward();

  nn::NamedTensors ours{{"loss.total", objective.total},
                        {"grad.x_denoised", run.real_atoms(objective.x_denoised.grad())},
                        {"label.coordinate", run.real_atoms(batch.labels.positions)},
                        {"label.coordinate_mask", run.real_atoms(batch.labels.resolved, -1)}};
  for (const auto& [name, values] : recorder.seen) ours[name] = values.front();
  for (const char* name :
       {"train.x_rollout", "train.x_noisy", "train.x_denoised", "train.plddt_logits",
        "train.resolved_logits", "label.permuted_coordinate"}) {
    ours[name] = run.real_atoms(ours[name]);
  }
  ours["label.permuted_coordinate_mask"] =
      run.real_atoms(ours["label.permuted_coordinate_mask"], -1);
  for (const auto& [name, value] : objective.terms) ours["loss." + name] = value;
  for (const auto& [name, value] : parameters) ours["grad.of." + name] = value.grad();
  check_gradient_norms(run, parameters, report);
  return ours;
}

}  // namespace stemloop::parity
