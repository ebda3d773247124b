#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/safetensors.hpp"
#include "ops/runtime.hpp"
#include "seq/embedding.hpp"
#include "weights/language_model.hpp"

namespace stemloop::lm {

class Encoder;

// A language model, loaded once, that gives one row of features per nucleotide.
class Embedder {
 public:
  Embedder(const io::Safetensors& file, const ops::Runtime& runtime);

  [[nodiscard]] const weights::LanguageModel& model() const { return model_; }

  // In the order given. Sequences are upper-case RNA, as seq::read_fasta() leaves them. One longer
  // than the model's window takes each row from the window in which it is most central.
  [[nodiscard]] std::vector<seq::Embedding> embed(const std::vector<std::string>& sequences) const;

 private:
  weights::LanguageModel model_;
  at::Device device_;
  std::shared_ptr<const Encoder> encoder_;
};

}  // namespace stemloop::lm
