// Small layers that the trunk and the diffusion module share.
#pragma once

#include <optional>

#include "fold/features.hpp"
#include "nn/layers.hpp"

namespace stemloop::fold {

using nn::LayerNorm;
using nn::Linear;
using nn::Scope;

// An attention bias that underflows the softmax, yet leaves a row of padding finite gradients.
constexpr double kMasked = -1e4;

template <typename Layer>
std::optional<Layer> if_present(const Scope& scope) {
  return scope.exists() ? std::optional<Layer>(std::in_place, scope) : std::nullopt;
}

// A LayerNorm and then a Linear, both children of one scope.
class NormedLinear {
 public:
  NormedLinear(const Scope& scope, const std::string& norm, const std::string& linear);
  Tensor operator()(const Tensor& x) const { return linear_(norm_(x)); }
  [[nodiscard]] Tensor by_rows(const Tensor& pairs) const;  // Without a whole normalised copy.
  [[nodiscard]] int64_t outputs() const { return linear_.outputs(); }

 private:
  LayerNorm norm_;
  Linear linear_;
};

// Attention biases from pairs: [batch, rows, columns, c] to [batch, heads, rows, columns].
Tensor head_biases(const NormedLinear& layer, const Tensor& pairs);

// AF3 Algorithm 11, with its residual connection, on [batch, rows, columns, c].
class Transition {
 public:
  explicit Transition(const Scope& scope);
  Tensor operator()(Tensor x) const;

 private:
  LayerNorm norm_;
  Linear expand_, contract_;
};

// The projections around gated multi-head attention.
class Attention {
 public:
  enum class Span { kAll, kWindows };

  explicit Attention(const Scope& scope);
  // Inputs are [batch, groups, length, c]; the bias's shape gives the number of heads.
  Tensor operator()(const Tensor& queries, const Tensor& keys, const Tensor& bias,
                    Span span = Span::kAll) const;

 private:
  Linear query_and_gate_, key_and_value_, output_;
};

// AF3 Algorithm 3, for the piece of the pairs that an ops::RowFunction is given.
class RelativePositions {
 public:
  explicit RelativePositions(const Scope& scope);
  Tensor operator()(const TokenFeatures& tokens, const Tensor& rows, int64_t first_row) const;

 private:
  Linear project_;
  at::ScalarType dtype_;
};

// rows[i] + columns[j] in fp32: two of [batch, 1, n, c] to [batch, n, n, c].
Tensor outer_sum(const Tensor& rows, const Tensor& columns);

}  // namespace stemloop::fold
