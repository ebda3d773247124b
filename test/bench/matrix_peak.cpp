// Prints the best speed, in GFLOP/s, that this CPU reaches on a large matrix product.
#include <chrono>
#include <iostream>

#include "cli/tool.hpp"
#include "ops/ops.hpp"

namespace {

using namespace stemloop;

constexpr int64_t kSize = 2048;

double best_speed(const std::function<void()>& product) {
  double best = 0;
  for (int repeat = 0; repeat < 10; ++repeat) {
    const auto start = std::chrono::steady_clock::now();
    product();
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    best = std::max(best, 2.0 * kSize * kSize * kSize / seconds.count() / 1e9);
  }
  return best;
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("matrix_peak", "Measure the CPU's best matrix speed, in GFLOP/s",
                 "matrix_peak --threads 2");
  ComputeOptions compute{.device = "cpu"};
  tool.add_compute(compute);
  return tool.run(argc, argv, [&] {
    const at::NoGradGuard no_gradients;
    const at::ScalarType dtype = ops::start_runtime(compute).dtype;
    const Tensor x = at::randn({kSize, kSize}, dtype);
    const ops::Projection projection({x}, {}, x.scalar_type());
    // libtorch's own product counts too, so that a slow one of ours cannot lower the bar.
    std::cout << std::max(best_speed([&] { projection(x); }), best_speed([&] { at::mm(x, x); }))
              << '\n';
  });
}
