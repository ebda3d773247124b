#include "cli/commands.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"

namespace stemloop::cli {

int run_command(const std::string& tool_name, const std::string& summary,
                const std::vector<Command>& commands, int argc, char** argv) {
  std::vector<std::string> names;
  std::vector<std::string> examples;
  for (const Command& command : commands) {
    if (argc > 1 && command.name == argv[1]) {
      Tool tool(cat(tool_name, ' ', command.name), command.summary, command.example);
      return command.main(tool, argc - 1, argv + 1);
    }
    names.push_back(command.name);
    examples.push_back(command.example);
  }
  Tool tool(tool_name, summary, join(examples, "\n"));
  std::string word;
  tool.add("command", &word, cat("For its options, see ", tool_name, " COMMAND --help"))
      .value_name(join(names, "|"));
  // What follows the first argument belongs to a command, and would only be called unknown.
  return tool.run(std::min(argc, 2), argv, [&] {
    throw UsageError("the first argument must be a command: ", join(names),
                     did_you_mean(word, names));
  });
}

}  // namespace stemloop::cli
