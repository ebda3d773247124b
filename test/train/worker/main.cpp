// Trains a small network, with faults on request, for the tests that need real processes.
#include <chrono>
#include <cmath>
#include <csignal>
#include <iostream>
#include <thread>

#include "core/error.hpp"
#include "train/trainer.hpp"

namespace stemloop::train {
namespace {

constexpr int64_t kWidth = 72, kRows = 8;  // Wide enough for several buckets.

Tensor normal(at::IntArrayRef shape, Random random) {
  const Tensor values = at::empty(shape);
  random.fill_normal({values.data_ptr<float>(), static_cast<size_t>(values.numel())});
  return values;
}

void pause_for(double seconds) {
  std::this_thread::sleep_for(std::chrono::duration<double>(seconds));
}

struct Toy {
  std::string folder;
  int64_t stop_at = 0, seed = 1;
  std::string fault;  // Strikes in whichever process has this part of this step.
  int64_t fault_step = 2, fault_part = 1;
  double pause = 0;       // Seconds that the other parts of that step take.
  double save_pause = 0;  // Seconds that saving the model takes.
  double kill_after = 0;  // Seconds of training.
  bool kill_in_save = false;
  double peak = 1e9;  // Validation is best when the parameter `clock` is here.
  Options options;

  std::vector<cli::Setting> settings() {
    std::vector<cli::Setting> all = options.settings();
    all.insert(all.end(), {{"folder", &folder},
                           {"stop_at", &stop_at},
                           {"seed", &seed},
                           {"fault", &fault},
                           {"fault_step", &fault_step},
                           {"fault_part", &fault_part},
                           {"pause", &pause},
                           {"save_pause", &save_pause},
                           {"kill_after", &kill_after},
                           {"kill_in_save", &kill_in_save},
                           {"peak", &peak}});
    return all;
  }

  void strike(const nn::NamedTensors& parameters, Loss& loss) const {
    if (fault == "kill") std::raise(SIGKILL);
    if (fault == "signal") std::raise(SIGUSR1);
    if (fault == "throw") throw Error("a bad file");
    if (fault == "loss") loss.total = loss.total + NAN;
    if (fault == "gradient") loss.total = loss.total + (parameters.at("0") * 0).sqrt().sum();
  }

  [[nodiscard]] Loss loss_of(const nn::NamedTensors& parameters, Tensor x, int64_t step,
                             int64_t part) const {
    const Tensor target = x.flip(1);
    for (const char* layer : {"0", "1", "2", "frozen", "3"}) x = x.mm(parameters.at(layer)).tanh();
    // Some steps have it in the first part, some in a later one and some in none.
    const bool rare = ((step * options.batch) + part) % 7 == 1;
    if (rare) x = x.mm(parameters.at("rare"));
    Loss loss{(x - target).square().mean() - parameters.at("clock"),
              {{"part", at::scalar_tensor(part)}},
              cat("sample_", step, "_", part)};
    if (part == 1) loss.terms.emplace_back("second_only", at::scalar_tensor(step));
    if (step == fault_step && part == fault_part) {
      strike(parameters, loss);
    } else if (step == fault_step) {
      pause_for(pause);
    }
    return loss;
  }

  void train() const {
    const Processes processes({.device = "cpu", .precision = Precision::kFp32, .threads = 1});
    const Random random(seed);
    Task task;
    for (const std::string name : {"0", "1", "2", "3", "rare", "never", "frozen"}) {
      task.parameters[name] = (normal({kWidth, kWidth}, random.fork(name)) / std::sqrt(kWidth))
                                  .requires_grad_(name != "frozen");
    }
    task.parameters["clock"] = at::zeros({}).requires_grad_();
    task.identity = cat("seed = ", seed);
    task.load = [&](int64_t step, int64_t part) -> Part {
      return [&, step, part, x = normal({kRows, kWidth}, random.fork(step).fork(part))] {
        return loss_of(task.parameters, x, step, part);
      };
    };
    task.validate = [&](const nn::NamedTensors& averaged) {
      return Scores{{"nearness", -std::abs(averaged.at("clock").item<double>() - peak)}};
    };
    task.save_model = [&](const std::string& path, const nn::NamedTensors& averaged) {
      if (kill_in_save) std::raise(SIGKILL);
      pause_for(save_pause);
      io::write_safetensors(path, nn::view_tensors(averaged), {});
    };
    if (kill_after > 0) {
      std::thread([seconds = kill_after] {
        pause_for(seconds);
        std::raise(SIGKILL);
      }).detach();
    }
    const Outcome outcome = run(task, options, processes, folder, stop_at);
    const io::Safetensors model(folder + "/model.safetensors");  // Complete in every process.
    std::cout << outcome.steps << " " << outcome.kept_step << " " << outcome.finished;
  }
};

}  // namespace
}  // namespace stemloop::train

int main(int argc, char** argv) {
  using namespace stemloop;
  cli::Tool tool("worker", "Train a toy network", "worker folder=run train.steps=5");
  std::vector<std::string> settings;
  tool.add("settings", &settings, "KEY=VALUE");
  return tool.run(argc, argv, [&] {
    train::Toy toy;
    cli::apply_recipe("", "", settings, toy.settings());
    toy.train();
  });
}
