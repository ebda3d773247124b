#pragma once

#include <string>

#include "nn/parameters.hpp"

namespace stemloop::train {

// The tensors are fp32, fp64 or int64, on any device. They are copied to the CPU one at a time.
void write_checkpoint(const std::string& path, const nn::NamedTensors& state,
                      const std::string& identity, io::Metadata notes);

class Checkpoint {
 public:
  Checkpoint(const std::string& path, const std::string& identity);  // Refuses another identity.

  void restore(const nn::NamedTensors& state) const;  // Copies the stored values into it.
  [[nodiscard]] Tensor table(const std::string& name, int64_t columns) const;  // Of any length.
  [[nodiscard]] const std::string& note(const std::string& key) const { return file_.value(key); }

 private:
  io::Safetensors file_;
  nn::NamedTensors stored_;
};

// The first line in which two identities differ.
std::string first_difference(const std::string& other, const std::string& ours);

}  // namespace stemloop::train
