#pragma once

#include "fold/trunk.hpp"

namespace stemloop::fold {

constexpr double kSigmaData = 16;  // Angstroms.

// AF3 Algorithm 21.
class DiffusionConditioning {
 public:
  explicit DiffusionConditioning(const Scope& model);

  // Once per target.
  [[nodiscard]] Tensor pair(const TrunkOutput& trunk, const TokenFeatures& tokens) const;
  [[nodiscard]] Tensor single(const TrunkOutput& trunk, const TokenFeatures& tokens) const;

  // Once per step. sigma is [batch, levels], with one level when all samples share it.
  [[nodiscard]] Tensor at_noise(const Tensor& single, const Tensor& sigma) const;

 private:
  DiffusionConditioning(const Scope& model, const Scope& scope);

  Fusion fuse_single_, fuse_pair_;
  RelativePositions relative_positions_;
  NormedLinear project_pair_, project_single_, project_noise_;
  Tensor frequencies_, phases_;
  Transition pair_first_, pair_second_, single_first_, single_second_;
};

}  // namespace stemloop::fold
