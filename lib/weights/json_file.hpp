#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "core/error.hpp"
#include "io/input.hpp"

namespace stemloop::weights {

// Returns read(content). Bad syntax, a missing key or a wrong type becomes an InputError.
template <typename Read>
auto read_json_file(const std::string& path, const Read& read) {
  try {
    return read(nlohmann::json::parse(io::read_text(path)));
  } catch (const nlohmann::json::exception& error) {
    const std::string message = error.what();  // It starts with the library's code, in brackets.
    throw InputError(path, message.substr(message.find(' ') + 1),
                     "; use the file that was published with the weights");
  }
}

}  // namespace stemloop::weights
