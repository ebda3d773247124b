#pragma once

#include <functional>
#include <string>

#include "fold/blocks.hpp"

namespace stemloop::fold {

// Brings language-model embeddings into one representation: singles, [batch, 1, tokens, c], or
// pairs. At a position that the model does not fuse, both calls return their argument.
class Fusion {
 public:
  using Update = std::function<Tensor(const Tensor& x, const Tensor& embedding)>;

  Fusion(const Scope& model, const std::string& position);

  // Never overwrites x.
  Tensor operator()(const Tensor& x, const TokenFeatures& tokens) const;
  // Conditioning passes its concatenated inputs through a linear layer. This takes that layer's
  // output, and adds what its columns for the embedding give.
  [[nodiscard]] Tensor after_projection(const Tensor& projected, const TokenFeatures& tokens) const;

 private:
  Update update_, after_projection_;
};

}  // namespace stemloop::fold
