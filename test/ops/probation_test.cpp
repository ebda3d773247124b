// The first-use checks, on the CPU, with kernels that are wrong on purpose.
#include "ops/checked_kernels.hpp"
#include "ops/reference.hpp"
#include "ops/support.hpp"
#include "support/errors.hpp"

namespace stemloop::ops {
namespace {

// The definitions, with `damage` done to each result.
class Damaged : public KernelSet {
 public:
  std::function<void(const Tensor&)> damage = [](const Tensor&) {};
  mutable int calls = 0;

  Tensor layer_norm(const Tensor& x, const Tensor& scale, const Tensor& shift, at::ScalarType out,
                    double epsilon) const override {
    return spoil(KernelSet::layer_norm(x, scale, shift, out, epsilon));
  }
  Tensor rms_norm(const Tensor& x, const Tensor& scale, at::ScalarType out,
                  double epsilon) const override {
    return spoil(KernelSet::rms_norm(x, scale, out, epsilon));
  }
  Tensor swiglu(const Tensor& ab) const override { return spoil(KernelSet::swiglu(ab)); }
  void gate(const Tensor& out, const Tensor& x, const Tensor& logits) const override {
    KernelSet::gate(out, x, logits);
    spoil(out);
  }
  void accumulate(const Tensor& stream, const Tensor& update, const Tensor& scale) const override {
    KernelSet::accumulate(stream, update, scale);
    spoil(stream);
  }
  Tensor rectified_mean(const Tensor& x, const Runs& runs) const override {
    return spoil(KernelSet::rectified_mean(x, runs));
  }
  Tensor attention(const AttentionInputs& in) const override {
    return spoil(KernelSet::attention(in));
  }
  Tensor window_attention(const AttentionInputs& in) const override {
    return spoil(KernelSet::window_attention(in));
  }
  Tensor triangle_product(const Tensor& left, const Tensor& right) const override {
    return spoil(KernelSet::triangle_product(left, right));
  }

 private:
  Tensor spoil(const Tensor& result) const {
    ++calls;
    damage(result);
    return result;
  }
};

Tensor last_element(const Tensor& x) { return x.dim() == 0 ? x : last_element(x.select(0, -1)); }

using Call = std::function<Tensor(const KernelSet&)>;

// Large enough that every operation is sampled.
std::vector<std::pair<std::string, Call>> operations() {
  at::manual_seed(3);
  const Tensor x = at::randn({3, 5, 640, 128});
  const Tensor scale = at::randn({3, 1, 640, 128});
  const Tensor small = x.slice(1, 0, 3).slice(3, 0, 8);
  const Tensor token = small.slice(2, 0, 130);
  const Tensor pairs = at::randn({3, 40, 40, 4});
  const Tensor count = at::full({3, 128}, 5, at::kLong);
  const Runs runs{count.cumsum(1) - count, count, 5};
  const AttentionInputs full{token, token, token, token, at::randn({3, 2, 130, 130}), 2};
  const AttentionInputs windowed{small, small, small, {}, at::randn({3, 20, 2, 32, 128}), 2};
  return {{"layer_norm", [=](auto& k) { return k.layer_norm(x, scale, scale, at::kFloat, 1e-5); }},
          {"rms_norm", [=](auto& k) { return k.rms_norm(x, x[0][0][0], at::kBFloat16, 1e-5); }},
          {"swiglu", [=](auto& k) { return k.swiglu(x); }},
          {"gate",
           [=](auto& k) {
             Tensor out = at::empty_like(x);
             k.gate(out, x, scale);
             return out;
           }},
          {"accumulate",
           [=](auto& k) {
             Tensor stream = x.clone();
             k.accumulate(stream, x, scale);
             return stream;
           }},
          {"rectified_mean", [=](auto& k) { return k.rectified_mean(small, runs); }},
          {"attention", [=](auto& k) { return k.attention(full); }},
          {"window_attention", [=](auto& k) { return k.window_attention(windowed); }},
          {"triangle_product", [=](auto& k) { return k.triangle_product(pairs, pairs); }}};
}

class Checked : public testing::Test {
 protected:
  // What `action` warns of.
  static std::string warnings(const std::function<void()>& action) {
    testing::internal::CaptureStderr();
    action();
    return testing::internal::GetCapturedStderr();
  }

  Damaged kernels;
  bool capturing = false;
  Probation probation{[this] { return capturing; }};
  CheckedKernels checked{kernels, probation};
};

TEST_F(Checked, SoundKernelsAreTriedOnceAndThenUsed) {
  for (const auto& [name, call] : operations()) {
    SCOPED_TRACE(name);
    kernels.calls = 0;
    const Tensor expected = call(KernelSet());
    for (int i = 0; i < 2; ++i) EXPECT_TRUE(call(checked).equal(expected));
    EXPECT_EQ(kernels.calls, 3);
  }
}

TEST_F(Checked, OneWrongElementBarsAKernelWithOneWarning) {
  kernels.damage = [](const Tensor& x) { last_element(x).add_(1); };
  for (const auto& [name, call] : operations()) {
    kernels.calls = 0;
    const Tensor expected = call(KernelSet());
    const auto is_right = [&] { EXPECT_TRUE(call(checked).equal(expected)) << name; };
    EXPECT_TRUE(test::contains(warnings(is_right), "the " + name + " kernel disagrees"));
    EXPECT_EQ(warnings(is_right), "");
    EXPECT_EQ(kernels.calls, 1) << name;
  }
}

TEST_F(Checked, NanASlightBiasAndAFailedLaunchAreCaught) {
  const Tensor ab = at::randn({50, 16});
  for (const auto& damage : std::vector<decltype(kernels.damage)>{
           [](const Tensor& x) { x[7][3].fill_(NAN); }, [](const Tensor& x) { x.mul_(1.001); },
           [](const Tensor&) { throw std::runtime_error("no kernel image"); }}) {
    kernels.damage = damage;
    Probation fresh;
    const auto is_right = [&] {
      EXPECT_TRUE(CheckedKernels(kernels, fresh).swiglu(ab).equal(reference::swiglu(ab)));
    };
    EXPECT_TRUE(test::contains(warnings(is_right), "the swiglu kernel"));
  }
}

TEST_F(Checked, EachVariantHasItsOwnTrial) {
  const Tensor all = at::randn({128, 40});
  const Tensor ab = all.narrow(0, 0, 16).narrow(1, 0, 16);
  for (const Tensor& x : {ab, ab.to(at::kBFloat16), ab.t(), ab.narrow(0, 0, 15),
                          all.slice(1, 0, 16), all.slice(1, 1, 17), all.slice(1, 0, 24)}) {
    kernels.calls = 0;
    (void)checked.swiglu(x);
    EXPECT_EQ(kernels.calls, 2) << x.sizes() << x.strides();
  }
}

TEST_F(Checked, ConstantOrInfiniteInputsAndCapturesDecideNothing) {
  kernels.damage = [](const Tensor& x) { x.mul_(2); };
  const Tensor ab = at::randn({4, 16});
  const auto is_right = [&] { EXPECT_TRUE(checked.swiglu(ab).equal(reference::swiglu(ab))); };
  EXPECT_EQ(warnings([&] { (void)checked.swiglu(at::zeros_like(ab)); }), "");
  EXPECT_EQ(warnings([&] { (void)checked.swiglu(ab / 0); }), "");
  capturing = true;
  EXPECT_EQ(warnings(is_right), "");
  EXPECT_EQ(kernels.calls, 2);
  capturing = false;
  EXPECT_TRUE(test::contains(warnings(is_right), "disagrees"));
}

TEST_F(Checked, AWrongGradientIsCaught) {
  const Differentiable definition = [](const auto& in) { return in[0] * in[2]; };
  const Differentiable halved = [](const auto& in) { return in[0] * (in[2] + in[2].detach()) / 2; };
  const std::vector<Tensor> inputs{at::randn({9, 4}), {}, at::randn({4})};
  const auto allows = [&](const char* name, const Differentiable& kernel) {
    return probation.allows(name, {},
                            [&] { return trial_with_gradients(kernel, definition, inputs); });
  };
  EXPECT_TRUE(allows("sound", definition));
  EXPECT_TRUE(test::contains(warnings([&] { EXPECT_FALSE(allows("halved", halved)); }), "halved"));
}

}  // namespace
}  // namespace stemloop::ops
