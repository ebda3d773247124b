// The published AIDO.RNA models.
#pragma once

#include <string>
#include <vector>

#include "weights/language_model.hpp"

namespace stemloop::weights {

constexpr const char* kShapesFromConfig = "config.json";

// The sizes that are recognised even without their config.json.
std::vector<LanguageModel> aido_models();

// The model that the folder's config.json describes, or else the one that the tensors come
// closest to. Tied and derived tensors are removed. An unknown size is named kShapesFromConfig.
LanguageModel recognise_aido(const std::string& folder, io::TensorViews& tensors);

}  // namespace stemloop::weights
