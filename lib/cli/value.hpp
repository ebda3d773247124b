// Text to values and back, the same on a command line and in a recipe.
#pragma once

#include <string>

#include "cli/tool.hpp"

namespace stemloop::cli {

// Replaces the value; a list is split at spaces. Throws UsageError, saying what was expected.
void parse_value(const std::string& text, const Destination& destination);

// Text that parse_value() reads back exactly; "" for an optional without a value.
std::string format_value(const Destination& source);

}  // namespace stemloop::cli
