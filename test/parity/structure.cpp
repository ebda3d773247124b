#include "structure.hpp"

#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "inputs.hpp"
#include "replay.hpp"
#include "stages.hpp"

namespace stemloop::parity {
namespace {

// Upstream's book-keeping, which neither the network nor the losses read, and its empty templates.
bool is_unused(const std::string& name) {
  return name == "feature.entity_mol_id" || name == "feature.mol_id" ||
         name == "feature.mol_atom_index" || name == "feature.resolution" ||
         name.starts_with("feature.template_");
}

// As a fraction of the expected tensor's largest magnitude.
double tolerance(const std::string& name, const Tensor& expected) {
  if (!expected.is_floating_point()) return 0;
  if (name.starts_with("feature.") || name.starts_with("label.")) return 1e-6;
  if (name.starts_with("loss.")) return 1e-5;
  return name.starts_with("grad.") ? 2e-4 : 5e-5;
}

}  // namespace

void check_structure_fixture(const io::Safetensors& model, const io::Safetensors& fixture_file,
                             const StructureCase& source, const ops::Runtime& runtime,
                             Report& report) {
  const nn::NamedTensors fixture = nn::map_tensors(fixture_file);
  const auto about = nlohmann::json::parse(fixture_file.value("about"));
  weights::FoldModel description = weights::describe_fold_model(model);
  description.name = about.at("model");
  description.sampling.cycles = about.at("cycles");
  description.sampling.steps = about.at("steps");
  description.sampling.samples = about.at("samples");

  const int generation = description.architecture.generation;
  Target target = read_target(source.input, source.component_files, generation, fixture);
  if (generation > 1) adopt_stored_ion_columns(target, fixture, report);
  nn::NamedTensors ours = named_features(target);
  const Run run{nn::map_tensors(model), description, target, fixture, runtime};
  ours.merge(fixture.contains("loss.total") ? training_stages(run, source.labels, report)
                                            : inference_stages(run));

  for (const auto& [name, expected] : fixture) {
    if (name.starts_with("random.") || name == "grad.norms" || is_unused(name)) continue;
    // These two are the inputs of the separate denoiser call.
    if (name == "denoise.sigma" || name == "denoise.x_noisy") continue;
    if (source.labels.empty() && name.starts_with("label.coordinate")) continue;
    report.relative(name, ours[name], expected, tolerance(name, expected));
  }
}

}  // namespace stemloop::parity
