// Prints the arithmetic in a prediction's linear layers, and this CPU's best matrix speed. Their
// ratio is a floor for the time: attention and triangle products come on top.
#include <ATen/record_function.h>

#include <chrono>
#include <iostream>

#include "cli/tool.hpp"
#include "fold/predictor.hpp"
#include "mol/dictionary.hpp"
#include "ops/ops.hpp"

namespace {

using namespace stemloop;

double counted_operations = 0;

std::unique_ptr<at::ObserverContext> count_product(const at::RecordFunction& call) {
  if (std::string_view(call.name()) == "mkldnn::_linear_pointwise") {
    const Tensor& x = call.inputs()[0].toTensor();
    const int64_t rows = x.numel() / x.size(-1);
    counted_operations += 2.0 * static_cast<double>(rows * call.inputs()[1].toTensor().numel());
  }
  return nullptr;
}

// Work is linear in cycles and steps, so three short runs give that of the model's defaults.
double default_operations(const fold::Predictor& predictor, const seq::Job& job) {
  const weights::FoldModel& model = predictor.model();
  const mol::Complex complex =
      mol::build_complex(job, mol::Dictionary(), model.architecture.generation);
  const mol::TokenAlignment alignment =
      mol::align_tokens(complex, {}, model.architecture.generation);
  const auto handle =
      at::addThreadLocalCallback(at::RecordFunctionCallback(count_product).needsInputs(true));
  const auto operations = [&](int cycles, int steps) {
    weights::Sampling sampling = model.sampling;
    sampling.cycles = cycles;
    sampling.steps = steps;
    counted_operations = 0;
    (void)predictor.predict(complex, alignment, {}, sampling, Random(0));
    return counted_operations;
  };
  const double least = operations(1, 1);
  const double total = least + (operations(2, 1) - least) * (model.sampling.cycles - 1) +
                       (operations(1, 2) - least) * (model.sampling.steps - 1);
  at::removeCallback(handle);
  return total;
}

double peak_operations_per_second(at::ScalarType dtype) {
  constexpr int64_t kSize = 2048;
  const Tensor x = at::randn({kSize, kSize}, dtype);
  const ops::Projection product(at::randn({kSize, kSize}, dtype), {});
  double best = 0;
  for (int repeat = 0; repeat < 20; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    product(x);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2.0 * kSize * kSize * kSize / seconds.count());
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("fold_work", "Count a prediction's arithmetic and measure the matrix peak",
                 "fold_work protenix.safetensors target.fa");
  std::string model;
  std::string target;
  ComputeOptions compute{.device = "cpu"};
  tool.add("model", &model, "A model without fusion").required();
  tool.add("target", &target, "FASTA or job file").required();
  tool.add_compute(compute);
  return tool.run(argc, argv, [&] {
    const ops::Runtime runtime = ops::start_runtime(compute);
    const fold::Predictor predictor(io::Safetensors(model), runtime);
    std::cout << "precision\t" << runtime.precision() << "\nlinear_tflop\t"
              << default_operations(predictor, seq::read_jobs(target).front()) / 1e12
              << "\npeak_gflop_per_s\t" << peak_operations_per_second(runtime.dtype) / 1e9 << '\n';
  });
}
