#include "train/trainer.hpp"

#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <thread>

#include <gtest/gtest.h>

#include "core/log.hpp"
#include "io/table.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "train/muon.hpp"

namespace stemloop::train {
namespace {

using test::contains;
using test::error_from;

Tensor pattern(at::IntArrayRef shape, int64_t phase) {
  const Tensor index = at::arange(c10::multiply_integers(shape), at::kDouble);
  return at::sin(index * index * (0.37 + (static_cast<double>(phase) / 7)))
      .to(at::kFloat)
      .view(shape);
}

double max_error(const Tensor& a, const Tensor& b) { return (a - b).abs().max().item<double>(); }

// The problem of test/data/make_optimizer_steps.py: each tensor chases a target that moves.
class Trainer : public testing::Test {
 protected:
  Trainer() {
    log::configure("test", /*quiet=*/true);
    options.steps = 4;
    options.warmup_steps = 0;
    options.rate = 0.05;
    options.weight_decay = 0.1;
    options.clip_norm = 200;  // Reached in the last two steps only.
    options.ema_decay = 0;
    options.log_every = 1;
  }

  static Loss loss_of(const nn::NamedTensors& parameters, int64_t step) {
    Loss loss{at::zeros({}), {}, cat("sample_", step)};
    int64_t phase = 1 + step;
    for (const auto& [name, value] : parameters) {
      if (value.requires_grad() && (name != "sometimes" || step % 2 == 1)) {
        loss.total =
            loss.total + (value - pattern(value.sizes(), phase)).square().sum() * (step + 1);
      }
      phase += 4;
    }
    if (step % 2 == 1) loss.terms.emplace_back("odd", at::scalar_tensor(step));
    return loss;
  }

  // A fresh start, as a new process would make. Returns what was last saved as the model.
  nn::NamedTensors train(const std::string& folder, int64_t stop_at = 0) {
    const std::map<std::string, std::vector<int64_t>> shapes{
        {"bias", {7}},      {"larger", {20, 27}}, {"sometimes", {16, 18}}, {"table", {16, 16}},
        {"tall", {21, 16}}, {"thin", {4, 20}},    {"wide", {16, 18}},      {"z_frozen", {3}}};
    Task task;
    for (const auto& [name, shape] : shapes) {
      task.parameters[name] = pattern(shape, 0).clone().requires_grad_(name != "z_frozen");
    }
    task.embedding_tables = {"table"};
    task.identity = identity;
    task.loss = [&](int64_t step) {
      Loss loss = loss_of(task.parameters, step);
      if (interfere) interfere(step, task.parameters, loss);
      return loss;
    };
    task.save_model = [&](const std::string& /*path*/, const nn::NamedTensors& averaged) {
      for (const auto& [name, value] : averaged) saved[name] = value.detach().clone();
    };
    run(task, options, scratch.path(folder), stop_at);
    return saved;
  }

  [[nodiscard]] std::vector<std::string> column(const std::string& folder,
                                                const std::string& name) const {
    std::vector<std::string> cells;
    for (const auto& row : io::read_table(scratch.path(folder + "/log.tsv"), {"step"}, {name})) {
      cells.push_back(row.cells[1]);
    }
    return cells;
  }

  static void expect_identical(const nn::NamedTensors& a, const nn::NamedTensors& b) {
    for (const auto& [name, value] : a) EXPECT_TRUE(value.equal(b.at(name))) << name;
  }

  test::Scratch scratch;
  Options options;
  std::string identity = "rate = 1\nseed = 1\n";
  std::function<void(int64_t, const nn::NamedTensors&, Loss&)> interfere;
  nn::NamedTensors saved;
};

using Cells = std::vector<std::string>;

TEST_F(Trainer, MatchesPyTorchWithClippingAndAbsentGradients) {
  const nn::NamedTensors expected =
      nn::map_tensors(io::Safetensors(test::source_path("test/data/optimizer_steps.safetensors")));
  const std::set<std::string> matrices{"larger", "sometimes", "tall", "wide"};
  for (const std::string method : {"adam", "muon"}) {
    options.optimizer = method;
    for (const auto& [name, value] : train(method)) {
      SCOPED_TRACE(cat(method, " ", name));
      const Tensor start = pattern(value.sizes(), 0);
      const Tensor answer = name == "z_frozen" ? start : expected.at(cat(method, ".", name));
      if (method == "muon" && matrices.contains(name)) {
        // PyTorch orthogonalises in bf16, and the CPU here in fp32.
        EXPECT_LT(((value - answer).norm() / (answer - start).norm()).item<double>(), 0.03);
      } else {
        // Under Muon that rounding reaches the other tensors through the clipping norm.
        EXPECT_LT(max_error(value, answer), method == "adam" ? 1e-6 : 1e-5);
      }
    }
  }
}

TEST(Muon, MapsSingularValuesThroughItsPolynomialWhateverSharesTheBatch) {
  std::vector<Tensor> matrices;
  std::vector<Tensor> gradients;
  std::vector<Tensor> momenta;
  std::vector<Tensor> expected;
  for (const auto& [rows, columns] : {std::pair{17, 40}, {40, 17}, {17, 40}, {32, 32}, {70, 65}}) {
    gradients.push_back(pattern({rows, columns}, std::ssize(gradients)) * rows);
    matrices.push_back(at::zeros({rows, columns}));
    momenta.push_back(at::zeros({rows, columns}));
    auto [u, s, vt] = at::linalg_svd(gradients.back().to(at::kDouble), /*full_matrices=*/false);
    s = s / s.norm();
    for (int i = 0; i < 5; ++i) s = 3.4445 * s - 4.775 * s.pow(3) + 2.0315 * s.pow(5);
    expected.push_back(-0.2 * std::sqrt(std::max(rows, columns)) * (u * s).mm(vt));
  }
  muon_step(matrices, gradients, momenta, 1);
  // Entries are about 0.2, and the iteration magnifies fp32 rounding up to 500 times.
  for (size_t i = 0; i < matrices.size(); ++i) EXPECT_LT(max_error(matrices[i], expected[i]), 1e-4);
}

TEST_F(Trainer, AveragesWithAWarmedUpDecay) {
  options.ema_decay = 0.2;
  options.steps = 5;
  std::vector<Tensor> seen;
  interfere = [&](int64_t, const nn::NamedTensors& parameters, Loss&) {
    seen.push_back(parameters.at("bias").detach().clone());
  };
  const Tensor average = train("run", 4).at("bias");
  train("run");  // Shows the parameters after the fourth step.
  Tensor expected = seen[0];
  size_t step = 0;
  for (const double decay : {1.0 / 10, 2.0 / 11, 0.2, 0.2}) {
    expected = decay * expected + (1 - decay) * seen[++step];
  }
  EXPECT_LT(max_error(average, expected), 1e-6);
}

TEST_F(Trainer, ResumesBitForBitAfterALimitASignalOrACrash) {
  options.optimizer = "muon";
  options.schedule = "linear";
  options.ema_decay = 0.9;
  options.steps = 7;
  const nn::NamedTensors whole = train("whole");

  EXPECT_FALSE(train("parts", 1).at("wide").equal(whole.at("wide")));
  for (const int signal : {SIGTERM, SIGUSR1, SIGINT}) {
    saved.clear();
    interfere = [&](int64_t, const nn::NamedTensors&, Loss&) { std::raise(signal); };
    EXPECT_TRUE(contains(error_from([&] { train("parts"); }), "run the same command"));
    EXPECT_FALSE(saved.empty());
  }
  interfere = [](int64_t step, const nn::NamedTensors&, Loss&) {
    if (step == 6) throw Error("crash");
  };
  EXPECT_EQ(error_from([&] { train("parts"); }), "crash");
  interfere = nullptr;
  expect_identical(train("parts"), whole);
  EXPECT_EQ(column("parts", "loss"), column("whole", "loss"));
  EXPECT_EQ(column("parts", "odd"), (Cells{"", "1", "", "3", "", "5", ""}));
}

TEST_F(Trainer, CheckpointsOnTheClock) {
  options.checkpoint_minutes = 0;
  std::vector<int64_t> steps;
  interfere = [&](int64_t step, const nn::NamedTensors&, Loss&) {
    steps.push_back(step);
    if (steps.size() == 3) throw Error("crash");
  };
  EXPECT_EQ(error_from([&] { train("run"); }), "crash");
  train("run");
  EXPECT_EQ(steps, (std::vector<int64_t>{0, 1, 2, 2, 3}));
}

TEST_F(Trainer, RefusesAnotherRunsCheckpoint) {
  train("run", 1);
  identity = "rate = 1\nseed = 2\n";
  EXPECT_TRUE(
      contains(error_from([&] { train("run"); }), "'seed = 1' where this run has 'seed = 2'"));
}

TEST_F(Trainer, SkipsAStepWhoseLossOrGradientIsNotFinite) {
  const nn::NamedTensors two_steps = train("clean", 2);
  interfere = [](int64_t step, const nn::NamedTensors& parameters, Loss& loss) {
    if (step == 2) loss.total = loss.total + NAN;
    if (step == 3) loss.total = loss.total + (parameters.at("bias") * 0).sqrt().sum();
  };
  testing::internal::CaptureStderr();
  expect_identical(train("run"), two_steps);
  const std::string messages = testing::internal::GetCapturedStderr();
  EXPECT_TRUE(contains(messages, "the loss is not finite on sample_2"));
  EXPECT_TRUE(contains(messages, "the gradient is not finite on sample_3"));
}

TEST_F(Trainer, StopsWithoutAModelWhenEveryStepFails) {
  options.steps = 1000;
  interfere = [](int64_t, const nn::NamedTensors&, Loss& loss) { loss.total = loss.total * NAN; };
  testing::internal::CaptureStderr();
  EXPECT_TRUE(contains(error_from([&] { train("run"); }), "the last 20 steps were not finite"));
  options.steps = 3;
  EXPECT_TRUE(contains(error_from([&] { train("short"); }), "the last 3 steps were not finite"));
  testing::internal::GetCapturedStderr();
  EXPECT_TRUE(saved.empty());
}

TEST_F(Trainer, LogsEachTermsMeanOverTheStepsThatHadIt) {
  options.steps = 6;
  options.log_every = 4;
  train("run");
  EXPECT_EQ(column("run", "odd"), (Cells{"2", "5"}));
  EXPECT_EQ(column("run", "rate"), (Cells{"0.05", "0.05"}));
}

TEST_F(Trainer, ATimeLimitEndsTheRunAndOutlivesARestart) {
  options.steps = 1000;
  options.minutes = 0.05 / 60;
  int steps = 0;
  interfere = [&](int64_t, const nn::NamedTensors&, Loss&) {
    ++steps;
    std::this_thread::sleep_for(std::chrono::milliseconds(60));
  };
  train("run");
  train("run");
  EXPECT_EQ(steps, 1);
}

TEST_F(Trainer, HalfPrecisionSparesFrozenTensors) {
  options.half_precision_model = true;
  const nn::NamedTensors model = train("run");
  EXPECT_EQ(model.at("wide").scalar_type(), at::kHalf);
  EXPECT_EQ(model.at("z_frozen").scalar_type(), at::kFloat);
}

TEST(Schedule, WarmsUpThenDecays) {
  Options options;
  options.rate = 2;
  options.steps = 200000;
  EXPECT_DOUBLE_EQ(options.rate_at(0, 0), 0.02);
  EXPECT_DOUBLE_EQ(options.rate_at(49999, 0), 2);
  EXPECT_DOUBLE_EQ(options.rate_at(100000, 0), 1.805);
  options.schedule = "linear";
  EXPECT_DOUBLE_EQ(options.rate_at(50000, 450), 1.5);
  options.minutes = 10;
  EXPECT_DOUBLE_EQ(options.rate_at(50000, 450), 0.5);
  EXPECT_DOUBLE_EQ(options.rate_at(50000, 1), 1.5);
  options.optimizer = "sgd";
  EXPECT_TRUE(contains(error_from([&] { options.validate(); }), "train.optimizer is sgd"));
}

}  // namespace
}  // namespace stemloop::train
