#include "weights/aido.hpp"

#include <algorithm>
#include <filesystem>
#include <optional>

#include "core/error.hpp"
#include "core/log.hpp"
#include "weights/json_file.hpp"

namespace stemloop::weights {
namespace {

using nlohmann::json;

template <typename Value>
Value setting(const std::string& path, const json& config, const char* key) {
  const json& value = config.at(key);
  const json example = Value();
  const bool fits = example.is_number_integer()
                        ? value.is_number_integer() && value >= 0 && value <= INT32_MAX
                        : std::string_view(value.type_name()) == example.type_name();
  if (!fits) {
    throw InputError(path, key, " must be a ",
                     example.is_number_integer() ? "count" : example.type_name(),
                     "; use the file that was published with the weights");
  }
  return value.get<Value>();
}

// Refuses the options of upstream's code that no published model uses and the encoder lacks.
void require_supported(const std::string& path, const json& config) {
  const auto refuse = [&](const char* key, const char* supported) {
    throw InputError(path, key, " must be ", supported, "; Stemloop implements no other");
  };
  const auto word = [&](const char* key) { return setting<std::string>(path, config, key); };
  if (word("hidden_act") != "swiglu") refuse("hidden_act", "swiglu");
  if (word("position_embedding_type") != "rope") refuse("position_embedding_type", "rope");
  if (setting<double>(path, config, "rotary_percent") != 1) refuse("rotary_percent", "1");
  if (word("normalization_type") != "LayerNorm" && word("normalization_type") != "RMSNorm") {
    refuse("normalization_type", "LayerNorm or RMSNorm");
  }
}

std::optional<LanguageArchitecture> read_config(const std::string& path) {
  if (!std::filesystem::exists(path)) return std::nullopt;
  return read_json_file(path, [&](const json& config) -> std::optional<LanguageArchitecture> {
    if (config.value("model_type", "") != "rnabert") {
      log::warn(path, ": ignored, because its model_type is not rnabert");
      return std::nullopt;
    }
    require_supported(path, config);
    const LanguageArchitecture sizes{
        .blocks = setting<int>(path, config, "num_hidden_layers"),
        .width = setting<int>(path, config, "hidden_size"),
        .heads = setting<int>(path, config, "num_attention_heads"),
        .ffn_width = setting<int>(path, config, "intermediate_size"),
        .vocabulary = setting<int>(path, config, "vocab_size"),
        .rms_norm = config.at("normalization_type") == "RMSNorm",
        .linear_bias = setting<bool>(path, config, "add_linear_bias"),
        .epsilon = setting<double>(path, config, "layer_norm_eps"),
        .max_length = setting<int>(path, config, "max_position_embeddings") - 2,  // CLS and SEP
    };
    try {
      language_layout(sizes);
    } catch (const Error& error) {
      throw InputError(path, error.what());
    }
    return sizes;
  });
}

}  // namespace

std::vector<LanguageModel> aido_models() {
  const auto model = [](const char* name, const LanguageArchitecture& sizes) {
    return LanguageModel{name, sizes, "", ""};
  };
  return {
      model("AIDO.RNA-650M", {}),
      model("AIDO.RNA-1.6B", {.blocks = 32, .width = 2048, .heads = 32, .ffn_width = 5440}),
      model("AIDO.RNA-1M-MARS", {.blocks = 6,
                                 .width = 128,
                                 .heads = 8,
                                 .ffn_width = 320,
                                 .rms_norm = true,
                                 .linear_bias = false}),
  };
}

LanguageModel recognise_aido(const std::string& folder, io::TensorViews& tensors) {
  std::erase_if(tensors, [](const auto& entry) {
    const std::string& name = entry.first;
    return name.starts_with("cls.predictions.decoder.") || name.ends_with(".inv_freq") ||
           name.ends_with(".position_ids");
  });
  const auto distance = [&](const LanguageModel& candidate) {
    return compare(language_layout(candidate.architecture), tensors).count();
  };
  LanguageModel model = std::ranges::min(aido_models(), {}, distance);
  if (const auto sizes = read_config(std::filesystem::path(folder) / "config.json")) {
    if (*sizes != model.architecture) model.name = kShapesFromConfig;
    model.architecture = *sizes;
  }
  return model;
}

}  // namespace stemloop::weights
