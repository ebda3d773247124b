#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "train/trainer.hpp"

namespace stemloop::train {

// AdamW or Muon, with clipping and a moving average of the parameters. Every operation covers many
// tensors at once, and none waits for the device. A parameter without a gradient is left alone.
class Optimizer {
 public:
  Optimizer(const nn::NamedTensors& parameters, const std::set<std::string>& embedding_tables,
            Options options);

  [[nodiscard]] Tensor gradient_norm() const;      // A scalar on the parameters' device.
  bool update(double rate, double gradient_norm);  // False if there was no gradient.
  void average(int64_t step);
  void clear_gradients();

  [[nodiscard]] std::vector<Tensor> trainable() const;
  // All that a checkpoint must hold, the trainable parameters included. Write into it to restore.
  [[nodiscard]] const nn::NamedTensors& state() const { return state_; }
  // Every parameter, or its average if it has one. These are not copies.
  [[nodiscard]] const nn::NamedTensors& averaged() const { return averaged_; }

 private:
  struct Slot {
    Tensor parameter, momentum;
    Tensor variance, updates;  // Undefined under Muon.
  };
  // The slots of one method that have a gradient, as columns.
  struct Group {
    std::vector<Tensor> parameters, gradients, momenta, variances, updates;
  };

  [[nodiscard]] std::vector<Tensor> gradients() const;

  Options options_;
  nn::NamedTensors state_, averaged_;
  std::vector<Slot> slots_;
  std::vector<Tensor> values_, averages_;
};

}  // namespace stemloop::train
