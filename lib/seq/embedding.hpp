// NAME.emb: one language-model row per nucleotide.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace stemloop::seq {

struct Embedding {
  std::string sequence;
  std::string model, model_hash;
  int64_t width = 0;
  std::vector<float> rows;  // [length, width]
};

Embedding read_embedding(const std::string& path);
void write_embedding(const std::string& path, const Embedding& embedding,
                     const std::string& precision);

}  // namespace stemloop::seq
