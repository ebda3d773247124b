#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/compute.hpp"

namespace stemloop::cli {

// Where a parsed value goes. A bool makes a flag.
using Destination =
    std::variant<bool*, int*, int64_t*, uint64_t*, double*, std::string*, std::vector<std::string>*,
                 std::optional<int>*, std::optional<double>*>;

class Option {
 public:
  explicit Option(void* parser_option) : option_(parser_option) {}
  Option& required();
  Option& range(double lowest, double highest);
  Option& choices(const std::vector<std::string>& words);
  Option& value_name(const std::string& name);  // FILE, DIR, N

 private:
  void* option_;
};

// A command line, with --help, --version and --quiet. CLI11 takes seven seconds to compile, so it
// stays behind this class.
class Tool {
 public:
  Tool(const std::string& name, const std::string& summary, const std::string& example);
  ~Tool();

  // "-o,--output" is an option and "input" a positional argument.
  Option add(const std::string& names, Destination destination, const std::string& help);
  void add_seed(uint64_t& seed);
  void add_threads(int& threads);             // Sets the default to available_cpus().
  void add_compute(ComputeOptions& compute);  // --device, --precision and --threads

  // Parses, runs the body and reports what it throws. Returns 0, 1 (failure) or 2 (usage).
  int run(int argc, char** argv, const std::function<void()>& body);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

std::string version();

}  // namespace stemloop::cli
