#include "support/process.hpp"

#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>

#include "core/error.hpp"
#include "support/files.hpp"

namespace stemloop::test {
namespace {

std::filesystem::path build_folder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

std::string shell_word(const std::string& word) {
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? "'\\''" : std::string(1, c);
  return quoted + "' ";
}

}  // namespace

Result run(const std::vector<std::string>& command, const std::string& input) {
  const Scratch streams;
  std::string line = cat("cat ", shell_word(streams.write("in", input)), "| ");
  for (const std::string& word : command) line += shell_word(word);
  line += cat(">", shell_word(streams.path("out")), "2>", shell_word(streams.path("err")));
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor): all quoted.
  return {.status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          .out = read_file(streams.path("out")),
          .err = read_file(streams.path("err"))};
}

std::string tool_path(const std::string& name) { return build_folder() / "bin" / name; }

std::string helper_path(const std::string& name) { return build_folder() / "test" / name; }

Result run_tool(const std::string& name, const std::vector<std::string>& arguments,
                const std::string& input) {
  const Scratch home;
  std::vector<std::string> command{"env", "STEMLOOP_HOME=" + home.path(), tool_path(name)};
  command.insert(command.end(), arguments.begin(), arguments.end());
  return run(command, input);
}

}  // namespace stemloop::test
