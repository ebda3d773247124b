// Our intermediate and final tensors under a fixture's names.
#pragma once

#include "inputs.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::parity {

struct Run {
  nn::NamedTensors weights;
  const weights::FoldModel& model;  // With the fixture's name, cycles, steps and samples.
  const Target& target;
  const nn::NamedTensors& fixture;
  ops::Runtime runtime;

  // Drops the padding from an axis of atoms.
  [[nodiscard]] Tensor real_atoms(const Tensor& x, int64_t axis = -2) const {
    return x.slice(axis, 0, std::ssize(target.complex.atoms));
  }
};

nn::NamedTensors inference_stages(const Run& run);

// Also checks grad.norms, whose entries each have their own scale.
nn::NamedTensors training_stages(const Run& run, const std::string& labels, Report& report);

}  // namespace stemloop::parity
