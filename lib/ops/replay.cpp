#include "ops/replay.hpp"

#include <utility>

#include "core/log.hpp"
#include "ops/cuda.hpp"
#include "ops/probation.hpp"

namespace stemloop::ops {
namespace {

// Recording and building a graph cost about as much as running the step a few times.
constexpr int kFewestCalls = 8;

class Replay {
 public:
  Replay(Step step, std::unique_ptr<Recorder> recorder)
      : step_(std::move(step)), recorder_(std::move(recorder)) {}

  Tensor operator()(const std::vector<Tensor>& inputs) {
    if (!recorder_) return step_(inputs);
    if (!output_.defined()) return record(inputs);
    TORCH_CHECK(inputs.size() == inputs_.size(), "a replayed step's inputs changed in number");
    for (size_t i = 0; i < inputs.size(); ++i) {
      TORCH_CHECK(inputs[i].sizes() == inputs_[i].sizes(), "a replayed step's input changed shape");
      inputs_[i].copy_(inputs[i]);
    }
    recorder_->play();
    if (verified_) return output_;
    // These inputs are new, so a value that was frozen into the recording shows.
    Tensor expected = step_(inputs);
    verified_ = matches(output_, expected);
    if (!verified_ && at::isfinite(expected).all().item<bool>()) give_up("it gave another result");
    return expected;
  }

 private:
  Tensor record(const std::vector<Tensor>& inputs) {
    for (const Tensor& input : inputs) inputs_.push_back(input.clone());
    const auto work = [&] { return step_(inputs_); };
    Tensor result = recorder_->rehearse(work);
    try {
      output_ = recorder_->record(work);
    } catch (const std::exception& error) {
      const std::string_view message = error.what();
      give_up(message.substr(0, message.find('\n')));
    }
    return result;
  }

  void give_up(std::string_view reason) {
    log::warn("a step cannot be replayed as a CUDA graph, so it runs more slowly: ", reason);
    output_.reset();
    recorder_.reset();
  }

  Step step_;
  std::unique_ptr<Recorder> recorder_;
  std::vector<Tensor> inputs_;
  Tensor output_;
  bool verified_ = false;
};

}  // namespace

Step replayed(Step step, std::unique_ptr<Recorder> recorder) {
  return [replay = std::make_shared<Replay>(std::move(step), std::move(recorder))](
             const std::vector<Tensor>& inputs) { return (*replay)(inputs); };
}

Step replayed(Step step, at::Device device, int calls) {
  if (!device.is_cuda() || calls < kFewestCalls) return step;
  if constexpr (cuda::kBuilt) return replayed(std::move(step), cuda::graph_recorder(device));
  return step;
}

}  // namespace stemloop::ops
