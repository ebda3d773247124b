#pragma once

#include <string>
#include <vector>

namespace stemloop::test {

struct Result {
  int status = 0;  // 128 + N after signal N.
  std::string out;
  std::string err;
};

// Runs a program, found on PATH unless it has a slash, with `input` piped to it. No shell reads the
// words; {"env", "NAME=value", tool_path("rna-embed"), ...} sets a variable.
Result run(const std::vector<std::string>& command, const std::string& input = "");

std::string tool_path(const std::string& name);    // In this build's bin/.
std::string helper_path(const std::string& name);  // In this build's test/.

// Runs a tool of this build with no installed weights in sight.
Result run_tool(const std::string& name, const std::vector<std::string>& arguments,
                const std::string& input = "");

}  // namespace stemloop::test
