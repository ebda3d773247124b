#include "weights/language_model.hpp"

#include "weights/layout_scope.hpp"
#include "weights/model_file.hpp"

namespace stemloop::weights {
namespace {

using enum Start;

Fields architecture_fields(LanguageArchitecture& sizes) {
  return {
      {"blocks", &sizes.blocks, 1, kMostBlocks},
      {"width", &sizes.width, 1, kMostChannels},
      {"heads", &sizes.heads, 1, kMostChannels},
      {"ffn_width", &sizes.ffn_width, 1, kMostChannels},
      {"vocabulary", &sizes.vocabulary, 11, kMostChannels},  // Five special tokens and AGCTUN.
      {"rms_norm", &sizes.rms_norm},
      {"linear_bias", &sizes.linear_bias},
      {"epsilon", &sizes.epsilon, 1e-30, 1},
      {"max_length", &sizes.max_length, 1, 1'000'000},
  };
}

Fields model_fields(LanguageModel& model) {
  Fields fields = architecture_fields(model.architecture);
  fields.push_back({"name", &model.name});
  fields.push_back({"licence", &model.licence});
  return fields;
}

void check_architecture(LanguageArchitecture sizes) {
  check_ranges(architecture_fields(sizes));
  // Rotary positions turn each head's channels in pairs.
  check_heads("width", sizes.width, "twice the heads", 2 * sizes.heads);
}

void add_block(const LayoutScope& block, const LanguageArchitecture& sizes) {
  const int width = sizes.width;
  const bool bias = sizes.linear_bias;
  block.norm("attention.ln", width, !sizes.rms_norm);
  for (const char* name : {"query", "key", "value"}) {
    (block / "attention.self").linear(name, width, width, kFanIn, bias);
  }
  block.linear("attention.output.dense", width, width, kZeros, bias);
  block.norm("ln", width, !sizes.rms_norm);
  block.linear("mlp.gate_proj", sizes.ffn_width, width, kFanIn, bias);
  block.linear("mlp.up_proj", sizes.ffn_width, width, kFanIn, bias);
  block.linear("mlp.down_proj", width, sizes.ffn_width, kZeros, bias);
}

}  // namespace

Layout language_layout(const LanguageArchitecture& architecture) {
  check_architecture(architecture);
  const int width = architecture.width;
  Layout layout;
  const LayoutScope root(layout);
  root.linear("bert.embeddings.word_embeddings", architecture.vocabulary, width, kUnitNormal);
  for (int i = 0; i < architecture.blocks; ++i) {
    add_block(root / "bert.encoder.layer" / i, architecture);
  }
  root.norm("bert.encoder.ln", width, !architecture.rms_norm);
  const LayoutScope head = root / "cls.predictions";
  head.linear("transform.dense", width, width, kFanIn, /*bias=*/true);
  // The tied output matrix cannot start at zero, so the scale before it does.
  head.norm("transform.LayerNorm", width, !architecture.rms_norm, kZeros);
  head.tensor("bias", {architecture.vocabulary}, kZeros);
  return layout;
}

LanguageModel describe_language_model(const io::Safetensors& file) {
  LanguageModel model;
  model.hash = read_model_file(file, kLanguageModelKind, model_fields(model),
                               [&] { return language_layout(model.architecture); });
  return model;
}

void write_language_model(const std::string& path, const LanguageModel& model,
                          const io::TensorViews& tensors) {
  LanguageModel copy = model;
  write_model_file(path, kLanguageModelKind, model_fields(copy),
                   language_layout(model.architecture), tensors);
}

}  // namespace stemloop::weights
