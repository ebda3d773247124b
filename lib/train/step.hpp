// One step's gradient, accumulated over its parts in all the processes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "train/loader.hpp"
#include "train/optimizer.hpp"
#include "train/reducer.hpp"

namespace stemloop::train {

// The same in every process.
struct StepResult {
  std::vector<Scores> parts;  // Each one's "loss", then its terms.
  double gradient_norm = 0;
  double peak_bytes = 0;  // The largest of any process.
  std::string fault;      // Empty if all is finite; else what is not, and on which samples.
};

class Stepper {
 public:
  // `arrival` is the Reducer's. The steps must come in order, from `first_step`.
  Stepper(const Task& task, int64_t batch, const Processes& processes, Optimizer& optimizer,
          const Tensor& arrival, int64_t first_step, int64_t end_step);

  // Leaves the mean of the parts' gradients in the parameters.
  StepResult compute_gradient(int64_t step);

 private:
  std::string trace_bad_gradient(int64_t step);

  const Task& task_;
  int64_t batch_;
  const Processes& processes_;
  Optimizer& optimizer_;
  Loader loader_;
  std::optional<Reducer> reducer_;
};

}  // namespace stemloop::train
