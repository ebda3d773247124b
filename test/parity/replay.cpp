#include "replay.hpp"

#include "core/error.hpp"
#include "nn/probe.hpp"

namespace stemloop::parity {

const Tensor& fixture_tensor(const nn::NamedTensors& fixture, const std::string& name) {
  const auto found = fixture.find(name);
  if (found == fixture.end()) throw Error("the fixture has no tensor ", name);
  return found->second;
}

Tensor ReplayedDraws::recorded(const std::string& name, int64_t step) const {
  const Tensor all = fixture_tensor(fixture_, "random." + name).to(at::kFloat);
  return step == fold::kNoStep ? all : all[step];
}

Tensor ReplayedDraws::normal(const std::string& name, int64_t step, at::IntArrayRef shape) const {
  const Tensor values = recorded(name, step);
  if (values.numel() == c10::multiply_integers(shape)) return values.reshape(shape);
  return at::constant_pad_nd(values, {0, 0, 0, shape[2] - values.size(1)}).reshape(shape);
}

Tensor ReplayedDraws::rotations(const std::string& name, int64_t step, int64_t batch,
                                int64_t samples) const {
  const Tensor matrices = recorded(name, step);
  if (matrices.size(0) != batch * samples) {
    throw Error("the fixture is for another input: it has ", matrices.size(0), " of random.", name,
                ", not ", batch * samples);
  }
  return matrices.reshape({batch, samples, 3, 3});
}

Tensor ReplayedDraws::reference_shifts(int64_t /*residues*/) const {
  return recorded("ref_translation", fold::kNoStep);
}

Tensor ReplayedDraws::msa_rows(int cycle, int64_t /*depth*/) const {
  return fixture_tensor(fixture_, cat("random.msa_rows.", cycle));
}

Tensor ReplayedDraws::recycle_keep(int cycle, at::IntArrayRef shape) const {
  const auto found = fixture_.find(cat("random.recycle_keep.", cycle));
  return found == fixture_.end() ? Tensor() : found->second.reshape(shape);
}

Recorder::Recorder() {
  nn::probe_observer = [this](std::string_view name, const Tensor& value) {
    // Fixtures hold the first block of the first cycle's Pairformer, which follows the MSA module.
    if (name.starts_with("block.") &&
        (!seen.contains("cycle.z_after_msa") || seen.contains(std::string(name)))) {
      return;
    }
    seen[std::string(name)].push_back(value.detach().to(at::kCPU, at::kFloat, false, true));
  };
}

Recorder::~Recorder() { nn::probe_observer = nullptr; }

}  // namespace stemloop::parity
