#include "weights/fusion_layout.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/text.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

using enum Start;

constexpr int kHeadMultiple = 8;  // What a GPU's fused attention needs of a head's size.

void outer_sum(const LayoutScope& scope, int width, int lm_width, Start start) {
  scope.linear("rows", width, lm_width, start);
  scope.linear("columns", width, lm_width, start);
}

void add(const LayoutScope& scope, const FusionPosition& position, int width, int lm_width) {
  if (position.is_pair) {
    outer_sum(scope, width, lm_width, kZeros);
    return;
  }
  scope.linear("value", width, lm_width, kZeros);
  if (!position.is_conditioning) scope.linear("gate", width, lm_width, kZeros);
}

void concat(const LayoutScope& scope, const FusionPosition& position, int width, int lm_width) {
  if (position.is_pair) outer_sum(scope, width, lm_width, kFanIn);
  const int appended = position.is_pair ? width : lm_width;
  scope.norm("norm", appended, /*bias=*/false);
  scope.linear("appended", width, appended, kZeros);
  if (!position.is_conditioning) scope.linear("own", width, width, kZeros);
}

void cross_attention(const LayoutScope& scope, int width, int lm_width) {
  constexpr int kStep = kFusionHeads * kHeadMultiple;
  const int hidden = (width + kStep - 1) / kStep * kStep;
  scope.norm("query_norm", width);
  scope.norm("key_norm", lm_width);
  scope.linear("query", hidden, width);
  scope.linear("key", hidden, lm_width);
  scope.linear("value", hidden, lm_width);
  scope.linear("output", width, hidden, kZeros);
}

}  // namespace

const std::vector<FusionPosition>& fusion_positions() {
  static const std::vector<FusionPosition> positions{{"input_single", false, false},
                                                     {"initial_single", false, false},
                                                     {"initial_pair", true, false},
                                                     {"single_conditioning", false, true},
                                                     {"pair_conditioning", true, true}};
  return positions;
}

std::vector<std::string> fusion_methods(const FusionPosition& position) {
  if (position.is_pair) return {"add", "concat"};
  return {"add", "concat", "cross_attention"};
}

const FusionPosition& find_fusion(const FoldArchitecture& architecture) {
  std::vector<std::string> names;
  for (const FusionPosition& position : fusion_positions()) {
    names.emplace_back(position.name);
    if (architecture.fusion_position != position.name) continue;
    const std::vector<std::string> methods = fusion_methods(position);
    if (std::ranges::count(methods, architecture.fusion_method) > 0) return position;
    throw Error("the fusion method is '", printable(architecture.fusion_method), "'; at ",
                position.name, ", expected one of ", join(methods));
  }
  throw Error("the fusion position is '", printable(architecture.fusion_position),
              "'; expected one of ", join(names));
}

void add_fusion(const LayoutScope& root, const FoldArchitecture& architecture, int input_width) {
  const FusionPosition& position = find_fusion(architecture);
  const std::string& method = architecture.fusion_method;
  const int single = &position == &fusion_positions().front() ? input_width : architecture.c_s;
  const int width = position.is_pair ? architecture.c_z : single;
  const LayoutScope scope = root / (kFusionPrefix + architecture.fusion_position) / method;
  if (method == "add") {
    add(scope, position, width, architecture.lm_width);
  } else if (method == "concat") {
    concat(scope, position, width, architecture.lm_width);
  } else {
    cross_attention(scope, width, architecture.lm_width);
  }
}

}  // namespace stemloop::weights
