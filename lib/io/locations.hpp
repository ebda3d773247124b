#pragma once

#include <filesystem>

namespace stemloop::io {

// Recipes, the registry, residue geometry and bundled models: ../share/stemloop from the binary.
std::filesystem::path share_folder();

// What `make weights` installs: $STEMLOOP_HOME, else $XDG_DATA_HOME/stemloop, else
// ~/.local/share/stemloop. It need not exist.
std::filesystem::path data_folder();

}  // namespace stemloop::io
