// Keeps a faulty kernel from giving a wrong answer: each variant of it is compared with its
// definition before it is first used. This holds on any device.
#pragma once

#include <functional>
#include <mutex>
#include <set>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::ops {

// Whether `actual` is `expected` but for the rounding of its own type. A NaN never is.
bool matches(const Tensor& actual, const Tensor& expected);

// A hash of what may send a kernel down another path: the exact `settings`, and of each tensor its
// type, alignment, kind of strides, and sizes to the power of two.
enum class Variant : uint64_t {};
Variant variant_of(std::initializer_list<int64_t> settings, std::initializer_list<Tensor> tensors);

struct Trial {
  Tensor input;  // If it is constant, such as the zeros of a first cycle, agreement proves nothing.
  std::vector<Tensor> actual, expected;
};

// The values of both functions, and their gradients for each defined input. The definition gets
// fp32 inputs. No random number is drawn.
using Differentiable = std::function<Tensor(const std::vector<Tensor>&)>;
Trial trial_with_gradients(const Differentiable& kernel, const Differentiable& definition,
                           const std::vector<Tensor>& inputs);

class Probation {
 public:
  // A trial waits for the device, so none is held while `must_not_wait` says so.
  explicit Probation(std::function<bool()> must_not_wait = [] { return false; });

  // Whether to use the kernel, after a trial if this variant has not passed one. A mismatch, or a
  // std::runtime_error, is reported once and bars every variant. `operation` must be a literal.
  bool allows(std::string_view operation, Variant variant, const std::function<Trial()>& trial);

 private:
  bool bar(std::string_view operation, std::string_view reason);

  std::function<bool()> must_not_wait_;
  std::mutex mutex_;
  std::unordered_set<uint64_t> passed_;
  std::set<std::string_view> barred_;
};

}  // namespace stemloop::ops
