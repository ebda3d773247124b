// The published models that share/models.tsv lists, and where model files are found.
#pragma once

#include <string>
#include <vector>

namespace stemloop::weights {

enum class Family { kFold, kLanguage };

struct Published {
  std::string name;
  std::string shapes;           // The model whose tensors this one's resemble, or "config.json".
  std::string training_cutoff;  // Empty unless its makers state one.
  std::string licence;
};

std::vector<Published> published_models(Family family);  // The preferred default first.

// The file for a --model value: a path, a registry name, "bundled", or empty for the best one
// installed (with a one-line notice if that is the bundled one).
std::string find_model(Family family, const std::string& path_or_name);

}  // namespace stemloop::weights
