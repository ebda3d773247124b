// The AIDO.RNA network: pre-norm blocks with rotary positions and SwiGLU.
#pragma once

#include <vector>

#include "lm/rotation.hpp"
#include "lm/tokens.hpp"
#include "nn/layers.hpp"
#include "weights/language_model.hpp"

namespace stemloop::lm {

constexpr const char* kEmbeddingTable = "bert.embeddings.word_embeddings.weight";

// LayerNorm or RMSNorm, as the architecture says. The output has the scope's dtype.
class Norm {
 public:
  Norm(const nn::Scope& scope, const weights::LanguageArchitecture& architecture);
  Tensor operator()(const Tensor& x) const;

 private:
  Tensor weight_, bias_;
  at::ScalarType dtype_;
  bool rms_;
  double epsilon_;
};

// What one block computed, each [tokens, width]. Queries and keys are rotated.
struct BlockTrace {
  Tensor queries, keys, output;
};

class Block {
 public:
  Block(const nn::Scope& scope, const weights::LanguageArchitecture& architecture);
  Tensor operator()(Tensor x, const std::vector<Run>& runs, const Rotation& rotate,
                    BlockTrace* trace) const;

 private:
  Norm attention_norm_, ffn_norm_;
  nn::Linear qkv_, attention_output_, gate_and_up_, down_;
  int64_t heads_;
};

class Encoder {
 public:
  Encoder(const nn::Scope& root, const weights::LanguageArchitecture& architecture);

  // After the final norm: fp32 [tokens, width]. A trace gets one entry per block.
  Tensor operator()(const Batch& batch, std::vector<BlockTrace>* trace = nullptr) const;

 private:
  Tensor table_;
  std::vector<Block> blocks_;
  Norm final_norm_;
  int64_t head_size_;
};

// Predicts each token. The output matrix is the embedding table.
class MaskedTokenHead {
 public:
  MaskedTokenHead(const nn::Scope& root, const weights::LanguageArchitecture& architecture);
  Tensor operator()(const Tensor& hidden) const;  // Logits: fp32 [tokens, vocabulary]

 private:
  nn::Linear dense_;
  Norm norm_;
  Tensor table_, bias_;
};

}  // namespace stemloop::lm
