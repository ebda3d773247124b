#pragma once

#include <string>

namespace stemloop::weights {

enum class Family { kFold, kLanguage };

// The file for a --model value: a path, a registry name, "bundled", or empty for the best one
// installed (with a one-line notice if that is the bundled one).
std::string find_model(Family family, const std::string& path_or_name);

}  // namespace stemloop::weights
