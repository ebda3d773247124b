#include "ops/replay.hpp"

#include "ops/support.hpp"
#include "support/errors.hpp"

namespace stemloop::ops {
namespace {

enum class Flaw { kNone, kCannotRecord, kFreezesInputs };

class FakeRecorder : public Recorder {
 public:
  FakeRecorder(Flaw flaw, int& plays) : flaw_(flaw), plays_(plays) {}

  Tensor rehearse(const std::function<Tensor()>& work) override { return work(); }

  Tensor record(const std::function<Tensor()>& work) override {
    if (flaw_ == Flaw::kCannotRecord) throw std::runtime_error("it waits\nand a stack trace");
    work_ = work;
    return output_ = work();
  }

  void play() override {
    ++plays_;
    if (flaw_ != Flaw::kFreezesInputs) output_.copy_(work_());
  }

 private:
  Flaw flaw_;
  int& plays_;
  std::function<Tensor()> work_;
  Tensor output_;
};

Tensor product(const std::vector<Tensor>& inputs) { return inputs[0] * inputs[1]; }

// How often five calls were played, and what they warned of. Each must be right.
std::pair<int, std::string> call_five_times(Flaw flaw) {
  int plays = 0;
  testing::internal::CaptureStderr();
  const Step step = replayed(product, std::make_unique<FakeRecorder>(flaw, plays));
  for (int call = 0; call < 5; ++call) {
    const std::vector<Tensor> inputs{at::randn({3, 4}), at::randn({4})};
    EXPECT_TRUE(step(inputs).equal(product(inputs))) << call;
  }
  return {plays, testing::internal::GetCapturedStderr()};
}

TEST(Replay, PlaysEveryCallAfterTheFirst) {
  EXPECT_EQ(call_five_times(Flaw::kNone), std::pair(4, std::string()));
}

TEST(Replay, RunsTheStepIfItCannotBeRecorded) {
  const auto [plays, warning] = call_five_times(Flaw::kCannotRecord);
  EXPECT_EQ(plays, 0);
  EXPECT_TRUE(warning.ends_with("more slowly: it waits\n")) << warning;
}

TEST(Replay, DropsARecordingThatIgnoresNewInputs) {
  const auto [plays, warning] = call_five_times(Flaw::kFreezesInputs);
  EXPECT_EQ(plays, 1);
  EXPECT_TRUE(test::contains(warning, "another result"));
}

TEST(Replay, RefusesAnotherShape) {
  int plays = 0;
  const Step step = replayed(product, std::make_unique<FakeRecorder>(Flaw::kNone, plays));
  step({at::ones({4}), at::ones({4})});
  EXPECT_TRUE(test::contains(test::error_from([&] { step({at::ones({4}), at::ones({1})}); }),
                             "changed shape"));
}

}  // namespace
}  // namespace stemloop::ops
