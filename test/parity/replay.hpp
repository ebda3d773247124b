// Feeds a fixture's recorded random draws to the network, and records what the network computes.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "fold/draws.hpp"
#include "nn/parameters.hpp"

namespace stemloop::parity {

// Throws, naming the tensor, if the fixture lacks it.
const Tensor& fixture_tensor(const nn::NamedTensors& fixture, const std::string& name);

class ReplayedDraws : public fold::Draws {
 public:
  explicit ReplayedDraws(const nn::NamedTensors& fixture) : fixture_(fixture) {}

  [[nodiscard]] Tensor normal(const std::string& name, int64_t step,
                              at::IntArrayRef shape) const override;
  [[nodiscard]] Tensor rotations(const std::string& name, int64_t step, int64_t batch,
                                 int64_t samples) const override;
  [[nodiscard]] Tensor reference_shifts(int64_t residues) const override;
  [[nodiscard]] Tensor msa_rows(int cycle, int64_t depth) const override;
  [[nodiscard]] Tensor recycle_keep(int cycle, at::IntArrayRef shape) const override;

 private:
  [[nodiscard]] Tensor recorded(const std::string& name, int64_t step) const;

  const nn::NamedTensors& fixture_;
};

// Keeps a copy of everything passed to nn::probe() while it lives.
class Recorder {
 public:
  Recorder();
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  ~Recorder();

  std::map<std::string, std::vector<Tensor>> seen;  // In order of appearance.
};

}  // namespace stemloop::parity
