#include "train/trainer.hpp"

#include <chrono>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <future>
#include <thread>

#include <gtest/gtest.h>

#include "columns.hpp"
#include "core/log.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"
#include "train/muon.hpp"
#include "train/run_folder.hpp"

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
    task.load = [&](int64_t step, int64_t part) -> Part {
      if (on_load) on_load(step);
      return [&, step, part] {
        Loss loss = loss_of(task.parameters, (step * options.batch) + part);
        if (interfere) interfere(step, task.parameters, loss);
        return loss;
      };
    };
    task.validate = validate;
    task.save_model = [&](const std::string& path, const nn::NamedTensors& averaged) {
      for (const auto& [name, value] : averaged) saved[name] = value.clone();
      io::write_safetensors(path, nn::view_tensors(averaged), {});
    };
    outcome = run(task, options, processes, scratch.path(folder), stop_at);
    return saved;
  }

  [[nodiscard]] Cells column(const std::string& folder, const std::string& name) const {
    return column_of(scratch.path(folder + "/log.tsv"), name);
  }

  // Each validation gets the score of the step that it follows.
  void script_scores(const std::map<int64_t, double>& scores) {
    interfere = [this](int64_t step, const nn::NamedTensors&, Loss&) { steps_done = step + 1; };
    validate = [this, scores](const nn::NamedTensors&) {
      EXPECT_FALSE(at::GradMode::is_enabled());
      return Scores{{"score", scores.at(steps_done)}, {"other", -scores.at(steps_done)}};
    };
    steps_done = 0;
  }

  static void expect_identical(const nn::NamedTensors& a, const nn::NamedTensors& b) {
    for (const auto& [name, value] : a) EXPECT_TRUE(value.equal(b.at(name))) << name;
  }

  test::Scratch scratch;
  Options options;
  std::string identity = "rate = 1\nseed = 1\n";
  std::function<void(int64_t, const nn::NamedTensors&, Loss&)> interfere;
  std::function<void(int64_t)> on_load;
  std::function<Scores(const nn::NamedTensors&)> validate;
  const Processes processes{{.device = "cpu", .threads = 1}};
  nn::NamedTensors saved;
  Outcome outcome;
  int64_t steps_done = 0;
};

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

  options.ema_warmup = false;
  EXPECT_LT(max_error(train("plain", 1).at("bias"), 0.2 * seen[0] + 0.8 * seen[1]), 1e-6);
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
  train("run", 3);  // A pause leaves no row of its own.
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

TEST_F(Trainer, AccumulationEqualsTheLargeBatch) {
  options.batch = 3;
  const nn::NamedTensors accumulated = train("parts");
  options.batch = 1;
  interfere = [](int64_t step, const nn::NamedTensors& parameters, Loss& loss) {
    loss.total = (loss_of(parameters, 3 * step).total + loss_of(parameters, (3 * step) + 1).total +
                  loss_of(parameters, (3 * step) + 2).total) /
                 3;
  };
  for (const auto& [name, value] : train("whole")) {
    EXPECT_LT(max_error(value, accumulated.at(name)), 1e-6) << name;  // fp32 rounding
  }
  // Adam would hide a wrong scale.
  for (const char* name : {"gradient_norm", "loss"}) {
    EXPECT_NEAR(std::stod(column("parts", name)[3]) / std::stod(column("whole", name)[3]), 1, 2e-5);
  }
  EXPECT_EQ(column("parts", "odd"), (Cells{"1", "4", "7", "10"}));
}

TEST_F(Trainer, LoadsTheNextStepDuringThisOneAndFailsOnlyWhenABadPartIsDue) {
  std::promise<void> loading_second;
  on_load = [&](int64_t step) {
    if (step == 1) loading_second.set_value();
    if (step == 2) throw Error("a bad file");
  };
  interfere = [&](int64_t step, const nn::NamedTensors&, Loss&) {
    steps_done = step + 1;
    if (step > 0) return;
    EXPECT_EQ(loading_second.get_future().wait_for(std::chrono::seconds(30)),
              std::future_status::ready);
  };
  EXPECT_EQ(error_from([&] { train("run"); }), "a bad file");
  EXPECT_EQ(steps_done, 2);
}

TEST_F(Trainer, ValidatesFirstLastAndBetween) {
  options.steps = 5;
  options.validate_every = 2;
  script_scores({{0, 9}, {2, 1}, {4, 2}, {5, 3}});
  train("run");
  const std::string table = scratch.path("run/validation.tsv");
  EXPECT_EQ(column_of(table, "step"), (Cells{"0", "2", "4", "5"}));
  EXPECT_EQ(column_of(table, "other"), (Cells{"-9", "-1", "-2", "-3"}));
  EXPECT_EQ(outcome.kept_step, 5);
  EXPECT_TRUE(contains(test::read_file(scratch.path("run/loss.svg")), ">validation score<"));
}

TEST_F(Trainer, StopsEarlyAndKeepsTheBestWhereverItPauses) {
  options.steps = 100;
  options.ema_decay = 0.5;
  const nn::NamedTensors fourth = train("plain", 4);
  options.validate_every = 2;
  options.patience = 2;
  script_scores({{0, NAN}, {2, 1}, {4, 5}, {5, 7}, {6, 5}, {7, 0}, {8, NAN}});

  // A pause is validated too, but that does not count once the run goes on.
  train("run", 5);
  EXPECT_EQ(std::tuple(outcome.steps, outcome.kept_step, outcome.finished),
            std::tuple(5, 5, false));
  expect_identical(train("run", 7), fourth);
  EXPECT_FALSE(outcome.finished);
  expect_identical(train("run"), fourth);
  EXPECT_EQ(std::tuple(outcome.steps, outcome.kept_step, outcome.finished), std::tuple(8, 4, true));
  EXPECT_EQ(column_of(scratch.path("run/validation.tsv"), "step"),
            (Cells{"0", "2", "4", "6", "8"}));
}

TEST_F(Trainer, AFinishedRunRewritesNothingButALostModel) {
  const nn::NamedTensors model = train("run");
  const std::string checkpoint = scratch.path("run/checkpoint.safetensors");
  const auto written = std::filesystem::last_write_time(checkpoint);
  saved.clear();
  EXPECT_TRUE(train("run").empty());
  EXPECT_EQ(std::filesystem::last_write_time(checkpoint), written);
  EXPECT_EQ(std::tuple(outcome.steps, outcome.finished), std::tuple(4, true));
  std::filesystem::remove(scratch.path("run/model.safetensors"));
  expect_identical(model, train("run"));
}

TEST_F(Trainer, RefusesAFolderThatIsBusyOrHoldsAnotherModel) {
  const std::string model = scratch.write("run/model.safetensors", "precious");
  EXPECT_TRUE(contains(error_from([&] { train("run"); }), "has no checkpoint beside it"));
  EXPECT_EQ(test::read_file(model), "precious");
  const FolderLock lock(scratch.path("run"));
  EXPECT_TRUE(contains(error_from([&] { train("run"); }), "another job is training here"));
}

TEST_F(Trainer, TheCheckpointHoldsNothingThatDoesNotChange) {
  train("run");
  const io::Safetensors file(scratch.path("run/checkpoint.safetensors"));
  EXPECT_TRUE(file.tensors().contains("parameter/wide"));
  for (const auto& [name, tensor] : file.tensors()) {
    EXPECT_FALSE(name.ends_with("z_frozen") || name.starts_with("average/")) << name;
  }
}

TEST_F(Trainer, TheCountOfSkippedStepsOutlivesARestart) {
  options.steps = 1000;
  interfere = [&](int64_t step, const nn::NamedTensors&, Loss& loss) {
    steps_done = step + 1;
    if (step > 0) loss.total = loss.total * NAN;
  };
  testing::internal::CaptureStderr();
  train("run", 15);
  EXPECT_TRUE(contains(error_from([&] { train("run"); }), "the last 20 steps were not finite"));
  testing::internal::GetCapturedStderr();
  EXPECT_EQ(steps_done, 21);
}

TEST_F(Trainer, AStepMayHaveNoGradientButNotEveryStep) {
  const nn::NamedTensors two_steps = train("clean", 2);
  int64_t first_constant = 2;
  interfere = [&](int64_t step, const nn::NamedTensors&, Loss& loss) {
    if (step >= first_constant) loss.total = loss.total.detach();
  };
  expect_identical(train("some"), two_steps);
  first_constant = 0;
  EXPECT_TRUE(contains(error_from([&] { train("all"); }), "no trainable parameter"));
}

TEST_F(Trainer, ASignalTooLateForOneRunStopsTheNext) {
  interfere = [](int64_t step, const nn::NamedTensors&, Loss&) {
    if (step == 3) std::raise(SIGTERM);
  };
  train("first");
  EXPECT_TRUE(contains(error_from([&] { train("second"); }), "by a signal after step 0"));
}

TEST(Schedule, SharesScaleWithTheRun) {
  Options options;
  options.schedule = "constant";
  options.rate = 2;
  options.warmup_share = 0.1;
  options.ema_share = 0.25;
  for (const int64_t steps : {40, 400000}) {
    options.steps = steps;
    EXPECT_DOUBLE_EQ(options.rate_at((steps / 20) - 1, 0), 1);
    EXPECT_DOUBLE_EQ(options.rate_at(steps - 1, 0), 2);
    EXPECT_DOUBLE_EQ(options.average_decay(), steps == 40 ? 0.9 : 0.99999);
  }
  options.ema_decay = 0;
  EXPECT_EQ(options.average_decay(), 0);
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
