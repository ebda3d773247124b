#pragma once

#include <string>

namespace stemloop::weights {

// Recognises a checkpoint by its tensors and writes it as a model file. Published models with
// equal shapes are told apart by `name` or, if that is empty, by the file's or folder's name.
void import_checkpoint(const std::string& path, const std::string& name, const std::string& output);

// Checks a model file down to its hash, and returns its description as a table.
std::string verify_model(const std::string& path);

}  // namespace stemloop::weights
