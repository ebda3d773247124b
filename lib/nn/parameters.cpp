#include "nn/parameters.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/error.hpp"

namespace stemloop::nn {
namespace {

using io::Dtype;
using weights::Start;

constexpr std::array<std::pair<Dtype, at::ScalarType>, 10> kDtypes{{
    {Dtype::kF64, at::kDouble},
    {Dtype::kF32, at::kFloat},
    {Dtype::kF16, at::kHalf},
    {Dtype::kBf16, at::kBFloat16},
    {Dtype::kI64, at::kLong},
    {Dtype::kI32, at::kInt},
    {Dtype::kI16, at::kShort},
    {Dtype::kI8, at::kChar},
    {Dtype::kU8, at::kByte},
    {Dtype::kBool, at::kBool},
}};

Tensor normal(const std::vector<int64_t>& shape, Random random) {
  Tensor values = at::empty(shape);
  random.fill_normal({values.data_ptr<float>(), static_cast<size_t>(values.numel())});
  return values;
}

Tensor initial_tensor(const weights::TensorSpec& spec, const Random& random) {
  const auto lower_bins = [&] { return 3.25 + 1.25 * at::arange(spec.shape[0], at::kFloat); };
  switch (spec.start) {
    case Start::kFanIn:
      return normal(spec.shape, random) / std::sqrt(static_cast<double>(spec.shape[1]));
    case Start::kZeros:
      return at::zeros(spec.shape);
    case Start::kOnes:
      return at::ones(spec.shape);
    case Start::kClosedGate:
      return at::full(spec.shape, -2.0);
    case Start::kUnitNormal:
    case Start::kFourier:
      return normal(spec.shape, random);
    case Start::kLowerBins:
      return lower_bins();
    case Start::kUpperBins:
      return at::cat({lower_bins().slice(0, 1), at::full({1}, 1e6)});
  }
  throw Error("no starting value for ", spec.name);
}

bool is_frozen(Start start) {
  return start == Start::kFourier || start == Start::kLowerBins || start == Start::kUpperBins;
}

}  // namespace

NamedTensors map_tensors(const io::Safetensors& file) {
  const auto owner = std::make_shared<io::Safetensors>(file);
  NamedTensors tensors;
  for (const auto& [name, view] : file.tensors()) {
    const auto dtype =
        std::ranges::find(kDtypes, view.dtype, [](auto p) { return p.first; })->second;
    tensors[name] = at::from_blob(
        const_cast<std::byte*>(view.bytes.data()), view.shape, [owner](void*) {},
        at::TensorOptions(dtype));
  }
  return tensors;
}

io::TensorViews view_tensors(const NamedTensors& tensors) {
  io::TensorViews views;
  for (const auto& [name, tensor] : tensors) {
    const auto* entry =
        std::ranges::find(kDtypes, tensor.scalar_type(), [](auto p) { return p.second; });
    TORCH_CHECK(entry != kDtypes.end() && tensor.is_cpu() && tensor.is_contiguous(), name);
    views[name] = {entry->first,
                   tensor.sizes().vec(),
                   {static_cast<const std::byte*>(tensor.const_data_ptr()), tensor.nbytes()}};
  }
  return views;
}

NamedTensors initial_tensors(const weights::Layout& layout, const Random& random) {
  NamedTensors tensors;
  for (const auto& spec : layout) tensors[spec.name] = initial_tensor(spec, random.fork(spec.name));
  return tensors;
}

NamedTensors trainable_tensors(const NamedTensors& values, const weights::Layout& layout,
                               at::Device device) {
  NamedTensors tensors;
  for (const auto& spec : layout) {
    Tensor copy = values.at(spec.name).detach().to(device, at::kFloat, false, /*copy=*/true);
    tensors[spec.name] = copy.set_requires_grad(!is_frozen(spec.start));
  }
  return tensors;
}

NamedTensors storable_tensors(const NamedTensors& values, const weights::Layout& layout,
                              bool half) {
  NamedTensors tensors;
  for (const auto& spec : layout) {
    const at::ScalarType dtype = half && !is_frozen(spec.start) ? at::kHalf : at::kFloat;
    tensors[spec.name] = values.at(spec.name).detach().to(at::kCPU, dtype).contiguous();
  }
  return tensors;
}

Scope::Scope(const NamedTensors& tensors, ops::Runtime runtime)
    : tensors_(&tensors), runtime_(runtime) {}

Scope Scope::operator/(const std::string& name) const {
  Scope child = *this;
  child.prefix_ += name + ".";
  return child;
}

bool Scope::exists() const {
  const auto next = tensors_->lower_bound(prefix_);
  return next != tensors_->end() && next->first.starts_with(prefix_);
}

std::vector<Scope> Scope::numbered() const {
  std::vector<Scope> children;
  for (Scope next = *this / "0"; next.exists(); next = *this / std::to_string(children.size())) {
    children.push_back(next);
  }
  return children;
}

Tensor Scope::optional(const std::string& name, at::ScalarType dtype) const {
  const auto found = tensors_->find(prefix_ + name);
  return found == tensors_->end() ? Tensor() : found->second.to(runtime_.device).to(dtype);
}

Tensor Scope::tensor(const std::string& name, at::ScalarType dtype) const {
  Tensor value = optional(name, dtype);
  if (!value.defined()) throw Error("the model has no tensor ", prefix_, name);
  return value;
}

Scope Scope::in_fp32() const {
  Scope precise = *this;
  precise.runtime_.dtype = at::kFloat;
  return precise;
}

}  // namespace stemloop::nn
