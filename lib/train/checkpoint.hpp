#pragma once

#include <cstdint>
#include <string>

#include "nn/parameters.hpp"

namespace stemloop::train {

struct Position {
  int64_t step = 0;    // Steps done, skipped ones included.
  double seconds = 0;  // Of training, over all restarts.
};

void write_checkpoint(const std::string& path, const nn::NamedTensors& state,
                      const std::string& identity, const Position& position);

// Copies the stored values into `state`. Refuses a checkpoint of another identity.
Position restore_checkpoint(const std::string& path, const nn::NamedTensors& state,
                            const std::string& identity);

}  // namespace stemloop::train
