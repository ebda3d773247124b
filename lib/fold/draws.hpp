// Every random number that the network consumes, by name, so that tests can replay upstream's.
#pragma once

#include <string>

#include "core/random.hpp"
#include "ops/runtime.hpp"
#include "weights/fold_model.hpp"

namespace stemloop::fold {

constexpr int64_t kNoStep = -1;

// All results are on the CPU.
class Draws {
 public:
  virtual ~Draws() = default;

  // `shape` starts with [batch, samples]. `step` is the sampler's, or kNoStep.
  [[nodiscard]] virtual Tensor normal(const std::string& name, int64_t step,
                                      at::IntArrayRef shape) const = 0;
  [[nodiscard]] virtual Tensor rotations(const std::string& name, int64_t step, int64_t batch,
                                         int64_t samples) const = 0;
  [[nodiscard]] virtual Tensor reference_shifts(int64_t residues) const = 0;  // [residues, 3]
  [[nodiscard]] virtual Tensor msa_rows(int cycle, int64_t depth) const = 0;
  // Which elements of the recycled pairs survive dropout; undefined if this run has none.
  [[nodiscard]] virtual Tensor recycle_keep(int cycle, at::IntArrayRef shape) const = 0;
};

// Takes a draw to the network's device, without waiting.
struct Upload {
  at::Device device;
  Tensor operator()(const Tensor& drawn) const {
    return (device.is_cpu() ? drawn : drawn.pin_memory()).to(device, at::kFloat, true);
  }
};

constexpr double kRecycleDropout = 0.4;

// Each sample has its own streams, so asking for more samples leaves the first ones unchanged.
class SeededDraws : public Draws {
 public:
  SeededDraws(const Random& random, const weights::Sampling& sampling);

  [[nodiscard]] Tensor normal(const std::string& name, int64_t step,
                              at::IntArrayRef shape) const override;
  [[nodiscard]] Tensor rotations(const std::string& name, int64_t step, int64_t batch,
                                 int64_t samples) const override;
  [[nodiscard]] Tensor reference_shifts(int64_t residues) const override;
  [[nodiscard]] Tensor msa_rows(int cycle, int64_t depth) const override;
  [[nodiscard]] Tensor recycle_keep(int cycle, at::IntArrayRef shape) const override;

 private:
  [[nodiscard]] Random stream(const std::string& name, int64_t step, int64_t sample = 0) const;

  Random random_;
  weights::Sampling sampling_;
};

}  // namespace stemloop::fold
