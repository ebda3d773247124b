#include "weights/state_dict.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <span>

namespace stemloop::weights {
namespace {

using Kind = PickleValue::Kind;

constexpr size_t kMostAxes = 16;

bool is_dictionary(const PickleValue& value) {
  return value.kind == Kind::kDictionary || value.is_call_of("collections", "OrderedDict");
}

// As in Python, the last of equal keys wins.
std::map<std::string_view, const PickleValue*> entries(const PickleValue& dictionary) {
  std::map<std::string_view, const PickleValue*> result;
  for (size_t i = 0; i + 1 < dictionary.items.size(); i += 2) {
    const PickleValue& key = *dictionary.items[i];
    if (key.kind == Kind::kText) result[key.text] = dictionary.items[i + 1];
  }
  return result;
}

const PickleValue& weights_in(const std::string& path, const Pickle& pickle) {
  const PickleValue& root = pickle.root();
  if (!is_dictionary(root)) {
    throw InputError(path, "holds a Python object, not a dictionary of tensors; in Python, save ",
                     "the model's state_dict() instead");
  }
  const auto top = entries(root);
  for (const char* key : {"model", "state_dict"}) {
    const auto found = top.find(key);
    if (found != top.end() && is_dictionary(*found->second)) return *found->second;
  }
  return root;
}

// The storage, offset, shape and strides, then others; null if the value is not a tensor.
const PickleValue* tensor_arguments(const PickleValue* value) {
  const bool is_parameter = value->is_call_of("torch._utils", "_rebuild_parameter") ||
                            value->is_call_of("torch._utils", "_rebuild_parameter_with_state");
  if (is_parameter && !value->argument->items.empty()) value = value->argument->items[0];
  if (value->is_call_of("torch._utils", "_rebuild_tensor_v2")) return value->argument;
  // A tensor with attributes of its own.
  if (value->is_call_of("torch._tensor", "_rebuild_from_type_v2")) {
    const auto& items = value->argument->items;
    if (items.size() > 2 && items[0]->text == "_rebuild_tensor_v2") return items[2];
  }
  return nullptr;
}

// Offsets and strides count elements.
struct Strided {
  Storage storage;
  int64_t offset = 0;
  std::vector<int64_t> shape, strides;
};

bool is_count(const PickleValue* value) {
  return value->kind == Kind::kInteger && value->number >= 0;
}

Strided describe_tensor(const std::string& path, std::string_view name,
                        const PickleValue& arguments) {
  const auto& items = arguments.items;
  const auto is_axes = [](const PickleValue* list) {
    return list->kind == Kind::kSequence && list->items.size() <= kMostAxes &&
           std::ranges::all_of(list->items, is_count);
  };
  if (items.size() < 4 || !is_count(items[1]) || !is_axes(items[2]) || !is_axes(items[3]) ||
      items[2]->items.size() != items[3]->items.size()) {
    throw InputError(path, "tensor ", printable(name), " has no valid shape", kDamaged);
  }
  if (items.size() > 6 && !items[6]->items.empty()) {
    throw InputError(path, "tensor ", printable(name), " is a negated or conjugated view; in ",
                     "Python, save a clone() of it");
  }
  Strided tensor{describe_storage(path, *items[0]), items[1]->number, {}, {}};
  for (const PickleValue* size : items[2]->items) tensor.shape.push_back(size->number);
  for (const PickleValue* stride : items[3]->items) tensor.strides.push_back(stride->number);
  return tensor;
}

// The number of elements, or -1 if any lies outside the storage.
int64_t count_elements(const Strided& tensor, int64_t stored) {
  if (std::ranges::count(tensor.shape, 0) > 0) return 0;
  int64_t count = 1;
  int64_t last = tensor.offset;
  for (size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    int64_t reach = 0;
    if (__builtin_mul_overflow(count, tensor.shape[axis], &count) ||
        __builtin_mul_overflow(tensor.shape[axis] - 1, tensor.strides[axis], &reach) ||
        __builtin_add_overflow(last, reach, &last)) {
      return -1;
    }
  }
  return last < stored ? count : -1;
}

bool is_contiguous(const Strided& tensor) {
  int64_t expected = 1;
  for (size_t axis = tensor.shape.size(); axis-- > 0;) {
    if (tensor.shape[axis] > 1 && tensor.strides[axis] != expected) return false;
    expected *= tensor.shape[axis];
  }
  return true;
}

std::vector<std::byte> gather(const Strided& tensor, std::span<const std::byte> stored,
                              size_t count) {
  const size_t width = io::size_of(tensor.storage.dtype);
  std::vector<std::byte> bytes(count * width);
  std::vector<int64_t> index(tensor.shape.size());
  int64_t source = tensor.offset;
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(&bytes[i * width], &stored[source * width], width);
    for (size_t axis = index.size(); axis-- > 0;) {
      if (++index[axis] < tensor.shape[axis]) {
        source += tensor.strides[axis];
        break;
      }
      source -= (tensor.shape[axis] - 1) * tensor.strides[axis];
      index[axis] = 0;
    }
  }
  return bytes;
}

}  // namespace

Storage describe_storage(const std::string& path, const PickleValue& reference) {
  using enum io::Dtype;
  static const std::map<std::string_view, io::Dtype> kTypes = {
      {"DoubleStorage", kF64},    {"FloatStorage", kF32}, {"HalfStorage", kF16},
      {"BFloat16Storage", kBf16}, {"LongStorage", kI64},  {"IntStorage", kI32},
      {"ShortStorage", kI16},     {"CharStorage", kI8},   {"ByteStorage", kU8},
      {"BoolStorage", kBool}};
  // "storage", type, key, device and size. The device does not change the bytes.
  if (reference.kind != Kind::kPersistent || reference.argument->items.size() < 5) {
    throw InputError(path, "a tensor has no storage", kDamaged);
  }
  const auto& items = reference.argument->items;
  const auto type = kTypes.find(items[1]->text);
  if (type == kTypes.end()) {
    throw InputError(path, "holds tensors of the unsupported type ", printable(items[1]->text),
                     "; in Python, save the model's state_dict() alone, in float32");
  }
  return {items[2]->text, type->second};
}

Checkpoint read_state_dict(const std::string& path, const Pickle& pickle, size_t copy_limit,
                           const std::function<std::string_view(std::string_view)>& storage_bytes) {
  Checkpoint checkpoint;
  for (const auto& [name, value] : entries(weights_in(path, pickle))) {
    const PickleValue* arguments = tensor_arguments(value);
    if (arguments == nullptr) continue;
    const Strided tensor = describe_tensor(path, name, *arguments);
    const auto stored = std::as_bytes(std::span(storage_bytes(tensor.storage.key)));
    const auto width = static_cast<int64_t>(io::size_of(tensor.storage.dtype));
    const int64_t count = count_elements(tensor, std::ssize(stored) / width);
    if (count < 0) {
      throw InputError(path, "tensor ", printable(name), " reaches past its storage", kDamaged);
    }
    io::TensorView& view = checkpoint.tensors[std::string(name)];
    view = {tensor.storage.dtype, tensor.shape, {}};
    if (count == 0) continue;
    if (is_contiguous(tensor)) {
      view.bytes = stored.subspan(tensor.offset * width, count * width);
      continue;
    }
    if (count > static_cast<int64_t>(copy_limit) / width) {
      throw InputError(path, "tensor ", printable(name), " expands to far more than the file ",
                       "holds; in Python, save a contiguous() copy of it");
    }
    const auto copy = std::make_shared<std::vector<std::byte>>(gather(tensor, stored, count));
    copy_limit -= copy->size();
    view.bytes = *copy;
    checkpoint.owners.push_back(copy);
  }
  return checkpoint;
}

}  // namespace stemloop::weights
