#include "fold/inference.hpp"
#include "fold/sampler.hpp"
#include "replay.hpp"
#include "stages.hpp"

namespace stemloop::parity {
namespace {

void add_trunk(Recorder& recorder, nn::NamedTensors& ours) {
  for (const auto& [name, values] : recorder.seen) {
    const std::string field = name.substr(name.find('.') + 1);
    if (name.starts_with("trunk.") || name.starts_with("distogram.")) ours[name] = values.front();
    if (name.starts_with("cycle.")) ours["trunk.cycle0." + field] = values.front();
    if (name.starts_with("block.")) ours["trunk.cycle0.block0." + field] = values.front();
  }
}

void add_logits(const Run& run, Recorder& recorder, nn::NamedTensors& ours) {
  for (const std::string kind : {"plddt", "resolved", "pae", "pde"}) {
    const std::string name = "confidence." + kind + "_logits";
    Tensor logits = at::cat(recorder.seen[name]);
    if (logits.dim() == 3) logits = run.real_atoms(logits);
    // Smaller fixtures hold the last sample only.
    if (run.fixture.contains(name)) ours[name] = logits.slice(0, -run.fixture.at(name).size(0));
  }
}

void add_prediction(const mol::Prediction& prediction, int64_t tokens, nn::NamedTensors& ours) {
  std::map<std::string, std::vector<Tensor>> rows;
  for (const mol::Sample& sample : prediction.samples) {
    const mol::Summary& s = sample.summary;
    const auto chains = std::ssize(s.chain_ptm);
    const auto add = [&](const char* name, const std::vector<float>& values, int64_t columns = 1) {
      rows[name].push_back(at::tensor(values).view({-1, columns}));
    };
    const float* first = sample.positions.front().data();
    add("sample.x", {first, first + 3 * sample.positions.size()}, 3);
    add("confidence.atom_plddt", sample.atom_plddt);
    add("confidence.token_pair_pae", sample.pae, tokens);
    add("confidence.token_pair_pde", sample.pde, tokens);
    add("summary.plddt", {s.plddt});
    add("summary.gpde", {s.gpde});
    add("summary.ptm", {s.ptm});
    add("summary.iptm", {s.iptm});
    add("summary.ranking_score", {s.ranking_score});
    add("summary.has_clash", {s.has_clash ? 1.F : 0.F});
    add("summary.chain_plddt", s.chain_plddt);
    add("summary.chain_gpde", s.chain_gpde);
    add("summary.chain_ptm", s.chain_ptm);
    add("summary.chain_iptm", s.chain_iptm);
    add("summary.chain_pair_plddt", s.chain_pair_plddt, chains);
    add("summary.chain_pair_gpde", s.chain_pair_gpde, chains);
    add("summary.chain_pair_iptm", s.chain_pair_iptm, chains);
    add("summary.chain_pair_iptm_global", s.chain_pair_iptm_global, chains);
  }
  for (const auto& [name, values] : rows) ours[name] = at::stack(values);
  ours["distogram.contact_probs"] = at::tensor(prediction.contact_probs).view({tokens, tokens});
}

// One more call of the denoiser, on our own trunk output, at the fixture's noise levels.
void add_denoiser(const Run& run, const fold::Network& network, const fold::Features& features,
                  nn::NamedTensors& ours) {
  const auto on_device = [&](const Tensor& x) { return x.to(run.runtime.device, at::kFloat); };
  const fold::TrunkOutput trunk{on_device(ours["trunk.s_inputs"]), on_device(ours["trunk.s"]),
                                on_device(ours["trunk.z"])};
  const Tensor x_noisy = fold::pad_to_windows(fixture_tensor(run.fixture, "denoise.x_noisy"));
  const Tensor sigma = fixture_tensor(run.fixture, "denoise.sigma");
  Recorder recorder;
  const Tensor x =
      network.diffusion.denoise(on_device(x_noisy.unsqueeze(0)), on_device(sigma.unsqueeze(0)),
                                network.diffusion.prepare(trunk, features));
  for (const auto& [name, values] : recorder.seen) ours[name] = values.front()[0];
  ours["denoise.x_denoised"] = run.real_atoms(x);
  ours["denoise.r_update"] = run.real_atoms(ours["denoise.r_update"]);
  ours["denoise.encoder_q"] = run.real_atoms(ours["denoise.encoder_q"][0]);
  ours["denoise.encoder_c"] = run.real_atoms(ours["denoise.encoder_c"][0]);
  if (const auto stored = run.fixture.find("denoise.encoder_p"); stored != run.fixture.end()) {
    // The last window. Its padding is meaningless on both sides, so the fixture's is kept.
    const Tensor present = run.target.features.atoms.present[0].unsqueeze(-1);
    const Tensor real =
        present.slice(0, -ops::kWindowQueries).unsqueeze(1) & ops::window_keys(present)[-1];
    ours[stored->first] = at::where(real, ours[stored->first][-1], stored->second);
  }
}

}  // namespace

nn::NamedTensors inference_stages(const Run& run) {
  const at::NoGradGuard no_gradients;
  const fold::Network network(nn::Scope(run.weights, run.runtime));
  const fold::Features features = run.target.features.to(run.runtime.device);
  nn::NamedTensors ours;
  {
    Recorder recorder;
    const ReplayedDraws draws(run.fixture);
    const mol::Prediction prediction =
        fold::infer(network, {{run.target.complex, features, draws}}, run.model.sampling)[0];
    add_prediction(prediction, features.token_count(), ours);
    add_trunk(recorder, ours);
    add_logits(run, recorder, ours);
    ours["sample.schedule"] = fold::noise_schedule(run.model.sampling.steps);
    ours["sample.t_hat"] = at::cat(recorder.seen["sample.t_hat"]);
    ours["sample.x_noisy"] = run.real_atoms(at::cat(recorder.seen["sample.x_noisy"]));
  }
  add_denoiser(run, network, features, ours);
  return ours;
}

}  // namespace stemloop::parity
