// A tool whose first argument says what to do.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "cli/tool.hpp"

namespace stemloop::cli {

struct Command {
  std::string name, summary, example;
  // Adds its options to the tool and runs it. The arguments start at the command's name.
  std::function<int(Tool& tool, int argc, char** argv)> main;
};

// Returns the exit status, as Tool::run does.
int run_command(const std::string& tool_name, const std::string& summary,
                const std::vector<Command>& commands, int argc, char** argv);

}  // namespace stemloop::cli
