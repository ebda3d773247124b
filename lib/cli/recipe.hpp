#pragma once

#include <string>
#include <vector>

#include "cli/tool.hpp"

namespace stemloop::cli {

struct Setting {
  std::string key;  // "section.name"
  Destination destination;
};

// Applies an INI recipe (a path, or NAME for share/recipes/FAMILY/NAME.ini) and then "key=value"
// overrides. A recipe's `base = NAME` is applied before it. An unknown key is an error.
void apply_recipe(const std::string& family, const std::string& recipe,
                  const std::vector<std::string>& overrides, const std::vector<Setting>& settings);

// The current values as a recipe, to record beside a run.
std::string format_recipe(const std::vector<Setting>& settings);

}  // namespace stemloop::cli
