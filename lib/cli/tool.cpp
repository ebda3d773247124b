#include "cli/tool.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <iomanip>
#include <iostream>

#include <CLI/CLI.hpp>

#include "cli/value.hpp"
#include "core/error.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"

namespace stemloop::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;
constexpr int kMostThreads = 4096;

// In the order of Destination.
constexpr std::array kValueNames{"", "N", "N", "N", "X", "TEXT", "TEXT", "N", "X"};
static_assert(kValueNames.size() == std::variant_size_v<Destination>);

CLI::Option& parser_option(void* option) { return *static_cast<CLI::Option*>(option); }

// `check` throws UsageError for a value that it refuses.
void add_check(CLI::Option& option, const std::function<void(const std::string&)>& check) {
  option.check([check](const std::string& text) -> std::string {
    try {
      check(text);
      return "";
    } catch (const UsageError& error) {
      return error.what();
    }
  });
}

void check_device(const std::string& name) {
  constexpr std::string_view kNumbered = "cuda:";
  const bool numbered = name.starts_with(kNumbered) && name.size() > kNumbered.size() &&
                        name.find_first_not_of("0123456789", kNumbered.size()) == std::string::npos;
  if (!numbered && name != "auto" && name != "cpu" && name != "cuda") {
    throw UsageError("expected auto, cpu, cuda or cuda:N, found '", name, "'");
  }
}

// Reported before anything else: a mistyped option also makes a required one look absent.
void reject_leftovers(const CLI::App& app) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (!word.starts_with('-') || word == "-") throw UsageError("unexpected argument '", word, "'");
    std::vector<std::string> known;
    for (const CLI::Option* option : app.get_options()) {
      for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
    }
    throw UsageError("unknown option '", word, "'",
                     did_you_mean(word.substr(0, word.find('=')), known));
  }
}

std::string indented(const std::string& text) {
  std::string result;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) result += cat("  ", line, '\n');
  return result;
}

}  // namespace

Option& Option::required() {
  parser_option(option_).required()->default_str("");
  return *this;
}

Option& Option::range(double lowest, double highest) {
  add_check(parser_option(option_), [=](const std::string& text) {
    double value = 0;
    parse_value(text, &value);
    if (value < lowest || value > highest) {
      throw UsageError(std::setprecision(15), "expected ", lowest, " to ", highest, ", found ",
                       text);
    }
  });
  return *this;
}

Option& Option::choices(const std::vector<std::string>& words) {
  add_check(parser_option(option_), [words](const std::string& text) {
    if (std::ranges::find(words, text) == words.end()) {
      throw UsageError("expected one of ", join(words), ", found '", text, "'");
    }
  });
  return value_name(join(words, "|"));
}

Option& Option::value_name(const std::string& name) {
  parser_option(option_).type_name(name);
  return *this;
}

struct Tool::State {
  CLI::App app;
  std::string example;
  bool quiet = false;

  // False if the command line asked only for help or the version.
  bool parse(int argc, char** argv) {
    try {
      app.parse(argc, argv);
    } catch (const CLI::CallForHelp&) {
      // Not CLI11's footer, which would re-wrap the commands.
      std::cout << trim(app.help()) << "\n\nEXAMPLE:\n" << indented(example);
      return false;
    } catch (const CLI::CallForVersion& request) {
      std::cout << request.what() << '\n';
      return false;
    } catch (const CLI::ParseError& error) {
      reject_leftovers(app);
      throw UsageError(error.what());
    }
    return true;
  }
};

Tool::Tool(const std::string& name, const std::string& summary, const std::string& example)
    : state_(std::make_unique<State>()) {
  state_->app.name(name)->description(summary);
  state_->example = example;
  state_->app.get_formatter()->column_width(38);
  state_->app.set_help_flag("-h,--help", "Print this help");
  state_->app.set_version_flag("--version", cat(name, " (Stemloop) ", version()),
                               "Print the version");
  add("-q,--quiet", &state_->quiet, "Print only warnings and errors");
}

Tool::~Tool() = default;

Option Tool::add(const std::string& names, Destination destination, const std::string& help) {
  if (bool* const* flag = std::get_if<bool*>(&destination)) {
    return Option(state_->app.add_flag(names, **flag, help));
  }
  const auto* list = std::get_if<std::vector<std::string>*>(&destination);
  CLI::callback_t store = [destination, names](const CLI::results_t& words) {
    try {
      parse_value(words.back(), destination);
    } catch (const UsageError& error) {
      throw UsageError(names.substr(names.rfind(',') + 1), ": ", error.what());
    }
    return true;
  };
  if (list != nullptr) {
    store = [values = *list](const CLI::results_t& words) {
      *values = words;
      return true;
    };
  }
  CLI::Option* option = state_->app.add_option(names, store, help);
  option->type_name(kValueNames.at(destination.index()))->default_str(format_value(destination));
  if (list != nullptr) {
    // A named option takes one value each time, so that it cannot swallow a positional argument.
    option->take_all();
    if (option->get_positional()) option->expected(1, -1)->allow_extra_args();
  }
  return Option(option);
}

void Tool::add_seed(uint64_t& seed) { add("--seed", &seed, "Seed of every random draw"); }

void Tool::add_threads(int& threads) {
  threads = available_cpus();
  add("--threads", &threads, "CPU threads; by default all that this job may use")
      .range(1, kMostThreads);
}

void Tool::add_compute(ComputeOptions& compute) {
  add("--device", &compute.device, "auto (a GPU if there is one), cpu, cuda or cuda:N");
  add_check(*state_->app.get_option("--device"), check_device);

  const std::vector<std::string> precisions{"auto", "fp32", "bf16"};  // In the order of Precision.
  const CLI::callback_t store = [&compute, precisions](const CLI::results_t& words) {
    compute.precision =
        static_cast<Precision>(std::ranges::find(precisions, words.back()) - precisions.begin());
    return true;
  };
  CLI::Option* precision = state_->app.add_option(
      "--precision", store, "Of matrix products; auto is bf16 where the hardware has it");
  Option(precision->default_str(precisions.at(static_cast<size_t>(compute.precision))))
      .choices(precisions);
  add_threads(compute.threads);
}

int Tool::run(int argc, char** argv, const std::function<void()>& body) {
  const std::string name = state_->app.get_name();
  log::configure(name, false);
  try {
    if (state_->parse(argc, argv)) {
      log::configure(name, state_->quiet);
      body();
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      throw InputError("standard output", "cannot write: ", system_reason());
    }
    return 0;
  } catch (const UsageError& error) {
    log::error(error.what(), " (see ", name, " --help)");
    return kBadUsage;
  } catch (const std::exception& error) {
    log::error(describe(error));
    return kFailure;
  }
}

std::string version() { return STEMLOOP_VERSION; }

}  // namespace stemloop::cli
