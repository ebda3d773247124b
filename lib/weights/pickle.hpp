// Reads Python pickles, protocols 2 to 5, as data. Where Python would import a name or call it,
// this only records the name or the call, so no pickle can run anything.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "weights/byte_reader.hpp"

namespace stemloop::weights {

struct PickleValue {
  enum class Kind {
    kOther,       // None, a float or a huge integer; `text` has the bytes of the last two.
    kInteger,     // `number`; also a Boolean.
    kText,        // `text`; also bytes.
    kSequence,    // `items` of a tuple, list or set.
    kDictionary,  // `items` alternate between keys and values.
    kName,        // `text` in `module`.
    kCall,        // `callee` of `argument`; `items` were added to the result afterwards.
    kPersistent,  // A reference to something outside the pickle, described by `argument`.
  };

  Kind kind = Kind::kOther;
  int64_t number = 0;
  std::string_view text{}, module{};
  const PickleValue* callee = nullptr;
  const PickleValue* argument = nullptr;
  std::vector<const PickleValue*> items{};

  [[nodiscard]] bool is_call_of(std::string_view module_name, std::string_view name) const {
    return kind == Kind::kCall && callee->module == module_name && callee->text == name;
  }
};

// Values may form cycles, and their text points into the bytes that were read.
class Pickle {
 public:
  explicit Pickle(ByteReader& reader);  // Leaves the reader just after the pickle.
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  [[nodiscard]] const PickleValue& root() const { return *root_; }
  [[nodiscard]] const std::deque<PickleValue>& values() const { return values_; }

 private:
  std::deque<PickleValue> values_;
  const PickleValue* root_;
};

}  // namespace stemloop::weights
