#pragma once

#include <string>
#include <utility>
#include <vector>

#include "weights/layout.hpp"

namespace stemloop::weights {

// Adds tensors to a layout under one name prefix, with PyTorch's names for weights and biases.
class LayoutScope {
 public:
  explicit LayoutScope(Layout& layout, std::string prefix = "")
      : layout_(&layout), prefix_(std::move(prefix)) {}

  LayoutScope operator/(const std::string& name) const {
    return LayoutScope(*layout_, prefix_ + name + ".");
  }
  LayoutScope operator/(int index) const { return *this / std::to_string(index); }

  void tensor(const std::string& name, std::vector<int64_t> shape, Start start) const {
    layout_->push_back({prefix_ + name, std::move(shape), start});
  }
  void linear(const std::string& name, int64_t out, int64_t in, Start start = Start::kFanIn,
              bool bias = false, Start bias_start = Start::kZeros) const {
    tensor(name + ".weight", {out, in}, start);
    if (bias) tensor(name + ".bias", {out}, bias_start);
  }
  void norm(const std::string& name, int64_t width, bool bias = true,
            Start start = Start::kOnes) const {
    tensor(name + ".weight", {width}, start);
    if (bias) tensor(name + ".bias", {width}, Start::kZeros);
  }

 private:
  Layout* layout_;
  std::string prefix_;
};

}  // namespace stemloop::weights
