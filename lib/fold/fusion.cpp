// docs/training.md gives the formulas, and where they depart from the paper's. Embeddings are
// [batch, 1, tokens, width], and zero for tokens that are not RNA.
#include "fold/fusion.hpp"

#include "weights/fusion_layout.hpp"

namespace stemloop::fold {
namespace {

// The embedding as it is for singles, and as an outer sum for pairs.
std::function<Tensor(const Tensor&)> lifted(const Scope& scope) {
  if (!(scope / "rows").exists()) return [](const Tensor& embedding) { return embedding; };
  return [rows = Linear(scope / "rows"), columns = Linear(scope / "columns")](
             const Tensor& embedding) { return outer_sum(rows(embedding), columns(embedding)); };
}

Fusion::Update addition(const Scope& scope) {
  return [lift = lifted(scope), value = if_present<Linear>(scope / "value"),
          gate = if_present<Linear>(scope / "gate")](const Tensor& x, const Tensor& embedding) {
    // Doubled, so that a gate of zeros passes x whole.
    const Tensor kept = gate ? 2 * ops::gate(x, (*gate)(embedding)) : x;
    return kept + (value ? (*value)(embedding) : lift(embedding));
  };
}

// A linear layer on [x; embedding] is one on each part, summed. The embedding has its own norm,
// since a shared one would shift the pretrained channels.
Fusion::Update concatenation(const Scope& scope) {
  return [lift = lifted(scope), appended = NormedLinear(scope, "norm", "appended"),
          own = if_present<Linear>(scope / "own")](const Tensor& x, const Tensor& embedding) {
    return (own ? x + (*own)(x) : x) + appended(lift(embedding));
  };
}

Fusion::Update cross_attention(const Scope& scope) {
  return [query = NormedLinear(scope, "query_norm", "query"), norm = LayerNorm(scope / "key_norm"),
          key_and_value = Linear({scope / "key", scope / "value"}),
          output = Linear(scope / "output")](const Tensor& x, const Tensor& embedding) {
    const Tensor is_rna = embedding.any(-1, /*keepdim=*/true).to(at::kFloat);
    const int64_t tokens = x.size(2);
    const Tensor mask =
        ((1 - is_rna.mT()) * kMasked).expand({-1, weights::kFusionHeads, tokens, tokens});
    const auto kv = key_and_value(norm(embedding)).chunk(2, -1);
    const Tensor attended = ops::attention(
        {.q = query(x), .k = kv[0], .v = kv[1], .bias = mask, .heads = weights::kFusionHeads});
    return x + output(attended) * is_rna;
  };
}

}  // namespace

Fusion::Fusion(const Scope& model, const std::string& position) {
  const Scope scope = model.in_fp32() / (weights::kFusionPrefix + position);
  if (const Scope method = scope / "add"; method.exists()) update_ = addition(method);
  if (const Scope method = scope / "cross_attention"; method.exists()) {
    update_ = cross_attention(method);
  }
  if (const Scope method = scope / "concat"; method.exists()) {
    ((method / "own").exists() ? update_ : after_projection_) = concatenation(method);
  }
}

Tensor Fusion::operator()(const Tensor& x, const TokenFeatures& tokens) const {
  return update_ ? update_(x, tokens.embedding.unsqueeze(1)) : x;
}

Tensor Fusion::after_projection(const Tensor& projected, const TokenFeatures& tokens) const {
  return after_projection_ ? after_projection_(projected, tokens.embedding.unsqueeze(1))
                           : projected;
}

}  // namespace stemloop::fold
