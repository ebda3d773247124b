#include "weights/model_file.hpp"

#include <array>
#include <charconv>
#include <type_traits>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

constexpr int kFormatVersion = 1;
constexpr const char* kHashKey = "hash";

std::string to_text(const std::string& value) { return value; }
std::string to_text(bool value) { return value ? "true" : "false"; }

// The shortest text that reads back as the same number.
template <typename Number>
std::string to_text(Number value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

bool from_text(const std::string& text, std::string& value) {
  value = text;
  return true;
}

bool from_text(const std::string& text, bool& value) {
  value = text == "true";
  return text == to_text(value);
}

template <typename Number>
bool from_text(const std::string& text, Number& value) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end;
}

}  // namespace

void check_ranges(const Fields& fields) {
  for (const Field& field : fields) {
    const auto check = [&]<typename Value>(const Value* value) {
      if constexpr (std::is_same_v<Value, int> || std::is_same_v<Value, double>) {
        if (*value >= field.lowest && *value <= field.highest) return;
        throw Error(field.key, " is ", *value, ", expected ", field.lowest, " to ", field.highest);
      }
    };
    std::visit(check, field.value);
  }
}

void check_heads(const char* width_name, int width, const char* heads_name, int heads) {
  if (width % heads == 0) return;
  throw Error(width_name, " (", width, ") must be a multiple of ", heads_name, " (", heads, ")");
}

std::string read_model_file(const io::Safetensors& file, const std::string& kind,
                            const Fields& fields, const std::function<Layout()>& layout) {
  if (!file.metadata().contains("kind")) {
    throw InputError(file.path(), "is not a Stemloop model file; convert it with rna-import");
  }
  file.require_format(kind, kFormatVersion);
  for (const Field& field : fields) {
    const std::string& text = file.value(field.key);
    if (!std::visit([&](auto* value) { return from_text(text, *value); }, field.value)) {
      throw InputError(file.path(), field.key, " cannot be '", printable(text), "'", kDamaged);
    }
  }
  Differences differences;
  try {
    check_ranges(fields);
    differences = compare(layout(), file.tensors());
  } catch (const Error& error) {
    throw InputError(file.path(), error.what());
  }
  if (differences.count() > 0) {
    throw InputError(file.path(), "the tensors do not fit the architecture that the file records: ",
                     differences.text());
  }
  return file.value(kHashKey);
}

void write_model_file(const std::string& path, const std::string& kind, const Fields& fields,
                      const Layout& layout, const io::TensorViews& tensors) {
  check_ranges(fields);
  if (const Differences differences = compare(layout, tensors); differences.count() > 0) {
    throw Error("cannot write ", path, ": the tensors do not fit the model: ", differences.text());
  }
  io::Metadata metadata = io::format_metadata(kind, kFormatVersion);
  for (const Field& field : fields) {
    metadata[field.key] =
        std::visit([](const auto* value) { return to_text(*value); }, field.value);
  }
  metadata[kHashKey] = hash_tensors(tensors);
  io::write_safetensors(path, tensors, metadata);
}

std::string hash_tensors(const io::TensorViews& tensors) {
  Hasher hasher;
  for (const auto& [name, tensor] : tensors) {
    hasher.add(cat(name, " ", io::name_of(tensor.dtype), " ", tensor.bytes.size(), "\n"));
    hasher.add(tensor.bytes);
  }
  return hasher.hex();
}

}  // namespace stemloop::weights
