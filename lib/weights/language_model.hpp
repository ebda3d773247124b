// The description that a language model's file carries.
#pragma once

#include <string>

#include "io/safetensors.hpp"
#include "weights/layout.hpp"

namespace stemloop::weights {

// The AIDO.RNA family. The defaults are those of the 650M model.
struct LanguageArchitecture {
  int blocks = 33, width = 1280, heads = 20, ffn_width = 3392, vocabulary = 16;
  bool rms_norm = false, linear_bias = true;
  double epsilon = 1e-5;
  int max_length = 1022;  // Nucleotides in one window.

  bool operator==(const LanguageArchitecture&) const = default;
};

constexpr const char* kLanguageModelKind = "language_model";

struct LanguageModel {
  std::string name;
  LanguageArchitecture architecture;
  std::string licence;
  std::string hash;  // Of the tensors; set by reading, ignored by writing.
};

// Published names. The output matrix is tied to the embedding table, so `decoder.*` is not stored.
Layout language_layout(const LanguageArchitecture& architecture);

// Checks the kind, the version, and every tensor's name and shape.
LanguageModel describe_language_model(const io::Safetensors& file);
void write_language_model(const std::string& path, const LanguageModel& model,
                          const io::TensorViews& tensors);

}  // namespace stemloop::weights
