#include "weights/layout.hpp"

#include <functional>
#include <numeric>
#include <set>
#include <string_view>

#include "core/error.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

std::string shape_text(const std::vector<int64_t>& shape) {
  std::string text;
  for (const int64_t size : shape) text += cat(text.empty() ? "" : "x", size);
  return shape.empty() ? "a scalar" : text;
}

bool is_weight_type(io::Dtype dtype) {
  return dtype == io::Dtype::kF32 || dtype == io::Dtype::kF16 || dtype == io::Dtype::kBf16;
}

}  // namespace

size_t Differences::count() const {
  return missing.size() + unexpected.size() + misshapen.size() + mistyped.size();
}

std::string Differences::text() const {
  std::string text;
  const auto add = [&](const char* fault, const std::vector<std::string>& names) {
    if (names.empty()) return;
    text += cat(text.empty() ? "" : "; ", names.size(), " ", fault, ": ", listed(names));
  };
  add("missing", missing);
  add("unexpected", unexpected);
  add("of the wrong shape", misshapen);
  add("not F32, F16 or BF16", mistyped);
  return text;
}

Differences compare(const Layout& layout, const io::TensorViews& tensors) {
  Differences differences;
  std::set<std::string_view> expected;
  for (const TensorSpec& spec : layout) {
    expected.insert(spec.name);
    const auto found = tensors.find(spec.name);
    if (found == tensors.end()) {
      differences.missing.push_back(spec.name);
    } else if (found->second.shape != spec.shape) {
      differences.misshapen.push_back(cat(spec.name, " (", shape_text(found->second.shape),
                                          ", expected ", shape_text(spec.shape), ")"));
    } else if (!is_weight_type(found->second.dtype)) {
      differences.mistyped.push_back(cat(spec.name, " (", io::name_of(found->second.dtype), ")"));
    }
  }
  for (const auto& [name, tensor] : tensors) {
    if (!expected.contains(name)) differences.unexpected.push_back(printable(name));
  }
  return differences;
}

int64_t count_values(const Layout& layout) {
  int64_t total = 0;
  for (const TensorSpec& spec : layout) {
    total += std::accumulate(spec.shape.begin(), spec.shape.end(), int64_t{1}, std::multiplies());
  }
  return total;
}

}  // namespace stemloop::weights
