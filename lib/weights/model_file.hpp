// What the files of both model families have in common.
#pragma once

#include <functional>
#include <string>
#include <variant>
#include <vector>

#include "io/safetensors.hpp"
#include "weights/layout.hpp"

namespace stemloop::weights {

constexpr int kMostBlocks = 256;
constexpr int kMostChannels = 65536;

// One metadata entry, and the member that it is read into or written from.
struct Field {
  std::string key;
  std::variant<int*, double*, bool*, std::string*> value;
  double lowest = 0, highest = 0;  // For numbers.
};
using Fields = std::vector<Field>;

// These throw Error, naming the setting.
void check_ranges(const Fields& fields);
void check_heads(const char* width_name, int width, const char* heads_name, int heads);

// Fills the fields, checks the tensors against the layout that follows, and returns the hash.
std::string read_model_file(const io::Safetensors& file, const std::string& kind,
                            const Fields& fields, const std::function<Layout()>& layout);
void write_model_file(const std::string& path, const std::string& kind, const Fields& fields,
                      const Layout& layout, const io::TensorViews& tensors);

// Reads every byte, which loading does not.
std::string hash_tensors(const io::TensorViews& tensors);

}  // namespace stemloop::weights
