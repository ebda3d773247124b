#pragma once

#include "fold/confidence.hpp"
#include "fold/diffusion.hpp"

namespace stemloop::fold {

// AF3 Algorithm 1 as Protenix builds it. Sizes and generation follow from the tensors.
struct Network {
  explicit Network(const Scope& model)
      : generation((model / "confidence_head.input_strunk_ln").exists() ? 2 : 1),
        trunk(model),
        diffusion(model),
        distogram_head(model.in_fp32() / "distogram_head.linear"),
        confidence(model / "confidence_head") {}

  // Symmetric logits: [batch, tokens, tokens, 64].
  [[nodiscard]] Tensor distogram(const Tensor& z) const {
    const Tensor half = distogram_head(z);
    return half + half.transpose(1, 2);
  }

  int generation;
  Trunk trunk;
  Diffusion diffusion;
  Linear distogram_head;
  ConfidenceHead confidence;
};

}  // namespace stemloop::fold
