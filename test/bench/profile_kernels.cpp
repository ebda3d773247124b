// Prints where a prediction's time goes on a GPU, by kernel, cuBLAS's and libtorch's included. On a
// CPU it lists libtorch's operators instead, each with those that it calls.
#include <torch/csrc/autograd/profiler_kineto.h>

#include <algorithm>
#include <chrono>
#include <iomanip>
#include <iostream>
#include <map>
#include <regex>

#include "cli/tool.hpp"
#include "fold/predictor.hpp"
#include "mol/dictionary.hpp"

namespace {

using namespace stemloop;
namespace profiler = torch::autograd::profiler;

struct Total {
  double seconds = 0;
  int64_t calls = 0;
};

std::map<std::string, Total> profile(const std::function<void()>& work, at::Device device) {
  const profiler::ProfilerConfig config(profiler::ProfilerState::KINETO);
  const std::set activities{device.is_cuda() ? profiler::ActivityType::CUDA
                                             : profiler::ActivityType::CPU};
  profiler::prepareProfiler(config, activities);
  profiler::enableProfiler(config, activities);
  work();
  const auto result = profiler::disableProfiler();
  std::map<std::string, Total> totals;
  for (const profiler::KinetoEvent& event : result->events()) {
    if (event.deviceType() != device.type()) continue;
    Total& total = totals[event.name()];
    total.seconds += static_cast<double>(event.durationNs()) / 1e9;
    ++total.calls;
  }
  return totals;
}

void print(const std::map<std::string, Total>& totals, size_t most) {
  std::vector<std::pair<std::string, Total>> rows(totals.begin(), totals.end());
  std::ranges::sort(rows, std::greater(), [](const auto& row) { return row.second.seconds; });
  Total all;
  for (const auto& [name, total] : rows)
    all = {all.seconds + total.seconds, all.calls + total.calls};
  rows.resize(std::min(most, rows.size()));
  rows.emplace_back("all", all);
  const std::regex scopes(R"(void |\(anonymous namespace\)::|\w+::)");
  std::cout << "seconds\tcalls\tus_each\tkernel\n";
  for (const auto& [name, total] : rows) {
    std::cout << std::setprecision(3) << total.seconds << '\t' << total.calls << '\t'
              << std::setprecision(1) << 1e6 * total.seconds / static_cast<double>(total.calls)
              << '\t' << std::regex_replace(name, scopes, "").substr(0, 90) << '\n';
  }
}

}  // namespace

int main(int argc, char** argv) {
  cli::Tool tool("profile_kernels", "Time a prediction's kernels",
                 "profile_kernels protenix.safetensors target.fa");
  std::string path;
  std::string target;
  int rows = 16;
  ComputeOptions compute;
  tool.add("model", &path, "A model without fusion").required();
  tool.add("target", &target, "FASTA or job file").required();
  tool.add("--rows", &rows, "Kernels to list");
  tool.add_compute(compute);
  return tool.run(argc, argv, [&] {
    const ops::Runtime runtime = ops::start_runtime(compute);
    const fold::Predictor predictor(io::Safetensors(path), runtime);
    const weights::FoldModel& model = predictor.model();
    const mol::Complex complex = mol::build_complex(
        seq::read_jobs(target).front(), mol::Dictionary(), model.architecture.generation);
    const mol::TokenAlignment alignment =
        mol::align_tokens(complex, {}, model.architecture.generation);
    const auto predict = [&] {
      (void)predictor.predict({{complex, alignment, {}, Random(0)}}, model.sampling);
    };
    std::cout << std::fixed << std::setprecision(3);
    for (const char* run : {"first", "second"}) {
      const auto start = std::chrono::steady_clock::now();
      predict();
      const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
      std::cout << "# " << run << " prediction: " << seconds.count() << " s\n" << std::flush;
    }
    print(profile(predict, runtime.device), rows);
  });
}
