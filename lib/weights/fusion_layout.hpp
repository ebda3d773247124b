// Where and how a language model's embeddings enter the structure network.
#pragma once

#include <string>
#include <vector>

#include "weights/fold_model.hpp"
#include "weights/layout_scope.hpp"

namespace stemloop::weights {

constexpr const char* kFusionPrefix = "fusion.";  // Then the position and the method.
constexpr int kFusionHeads = 8;

struct FusionPosition {
  const char* name;
  bool is_pair, is_conditioning;
};

const std::vector<FusionPosition>& fusion_positions();
std::vector<std::string> fusion_methods(const FusionPosition& position);

// Throws, naming the choices, unless the position exists and has the method.
const FusionPosition& find_fusion(const FoldArchitecture& architecture);

// Each method's last layer starts at zero, so fusing a trained model changes nothing at first.
void add_fusion(const LayoutScope& root, const FoldArchitecture& architecture, int input_width);

}  // namespace stemloop::weights
