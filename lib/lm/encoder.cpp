#include "lm/encoder.hpp"

#include <utility>

namespace stemloop::lm {
namespace {

// Attention within each sequence. qk is [tokens, 2 * width] and v is [tokens, width].
Tensor attend(const Tensor& qk, const Tensor& v, const std::vector<Run>& runs, int64_t heads) {
  std::vector<int64_t> sizes;
  sizes.reserve(runs.size());
  for (const Run& run : runs) sizes.push_back(run.count * run.length);
  const std::vector<Tensor> run_qk = qk.split_with_sizes(sizes);
  const std::vector<Tensor> run_v = v.split_with_sizes(sizes);

  std::vector<Tensor> outputs;
  for (size_t i = 0; i < runs.size(); ++i) {
    const std::vector<int64_t> shape{1, runs[i].count, runs[i].length, -1};
    const std::vector<Tensor> halves = run_qk[i].view(shape).chunk(2, -1);
    const ops::AttentionInputs inputs{halves[0], halves[1], run_v[i].view(shape), {}, {}, heads};
    outputs.push_back(ops::attention(inputs).flatten(0, 2));
  }
  return outputs.size() == 1 ? outputs[0] : at::cat(outputs);
}

std::vector<nn::Scope> children(const nn::Scope& scope, const std::vector<std::string>& names) {
  std::vector<nn::Scope> result;
  result.reserve(names.size());
  for (const std::string& name : names) result.push_back(scope / name);
  return result;
}

}  // namespace

Norm::Norm(const nn::Scope& scope, const weights::LanguageArchitecture& architecture)
    : weight_(scope.tensor("weight")),
      bias_(scope.optional("bias")),
      dtype_(scope.runtime().dtype),
      rms_(architecture.rms_norm),
      epsilon_(architecture.epsilon) {}

Tensor Norm::operator()(const Tensor& x) const {
  return rms_ ? ops::rms_norm(x, weight_, dtype_, epsilon_)
              : ops::layer_norm(x, weight_, bias_, dtype_, epsilon_);
}

Block::Block(const nn::Scope& scope, const weights::LanguageArchitecture& architecture)
    : attention_norm_(scope / "attention.ln", architecture),
      ffn_norm_(scope / "ln", architecture),
      qkv_(children(scope / "attention.self", {"query", "key", "value"})),
      attention_output_(scope / "attention.output.dense"),
      gate_and_up_(children(scope / "mlp", {"gate_proj", "up_proj"})),
      down_(scope / "mlp.down_proj"),
      heads_(architecture.heads) {}

Tensor Block::operator()(Tensor x, const std::vector<Run>& runs, const Rotation& rotate,
                         BlockTrace* trace) const {
  const int64_t width = x.size(1);
  const std::vector<Tensor> qk_v = qkv_(attention_norm_(x)).split_with_sizes({2 * width, width}, 1);
  const Tensor qk = rotate(qk_v[0]);
  x = ops::accumulate(std::move(x), attention_output_(attend(qk, qk_v[1], runs, heads_)));
  const Tensor update = down_(ops::swiglu(gate_and_up_(ffn_norm_(x))));
  x = ops::accumulate(std::move(x), update);
  if (trace != nullptr) *trace = {qk.slice(1, 0, width), qk.slice(1, width), x.clone()};
  return x;
}

Encoder::Encoder(const nn::Scope& root, const weights::LanguageArchitecture& architecture)
    : table_(root.tensor(kEmbeddingTable)),
      final_norm_((root / "bert.encoder.ln").in_fp32(), architecture),
      head_size_(architecture.width / architecture.heads) {
  for (const nn::Scope& layer : (root / "bert.encoder.layer").numbered()) {
    blocks_.emplace_back(layer, architecture);
  }
}

Tensor Encoder::operator()(const Batch& batch, std::vector<BlockTrace>* trace) const {
  const Rotation rotate(batch.positions, head_size_);
  Tensor x = at::embedding(table_, batch.tokens);
  for (const Block& block : blocks_) {
    x = block(std::move(x), batch.runs, rotate,
              trace != nullptr ? &trace->emplace_back() : nullptr);
  }
  return final_norm_(x);
}

MaskedTokenHead::MaskedTokenHead(const nn::Scope& root,
                                 const weights::LanguageArchitecture& architecture)
    : dense_(root / "cls.predictions.transform.dense"),
      norm_((root / "cls.predictions.transform.LayerNorm").in_fp32(), architecture),
      table_(root.tensor(kEmbeddingTable)),
      bias_(root.tensor("cls.predictions.bias")) {}

Tensor MaskedTokenHead::operator()(const Tensor& hidden) const {
  return at::linear(norm_(at::gelu(dense_(hidden))), table_, bias_);
}

}  // namespace stemloop::lm
