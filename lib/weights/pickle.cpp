#include "weights/pickle.hpp"

#include <cstring>
#include <map>
#include <utility>

namespace stemloop::weights {
namespace {

using Kind = PickleValue::Kind;
using Items = std::vector<const PickleValue*>;

// A Protenix checkpoint with its optimiser's state takes under a million.
constexpr int kMostInstructions = 4'000'000;

// Named after Python's pickletools. The text forms of protocol 0 are left out.
enum class Opcode : uint8_t {
  kMark = '(',
  kEmptyTuple = ')',
  kStop = '.',
  kPop = '0',
  kPopMark = '1',
  kBinBytes = 'B',
  kShortBinBytes = 'C',
  kBinFloat = 'G',
  kBinInt = 'J',
  kBinInt1 = 'K',
  kBinInt2 = 'M',
  kNone = 'N',
  kBinPersId = 'Q',
  kReduce = 'R',
  kBinString = 'T',
  kShortBinString = 'U',
  kBinUnicode = 'X',
  kEmptyList = ']',
  kAppend = 'a',
  kBuild = 'b',
  kGlobal = 'c',
  kAppends = 'e',
  kBinGet = 'h',
  kLongBinGet = 'j',
  kBinPut = 'q',
  kLongBinPut = 'r',
  kSetItem = 's',
  kTuple = 't',
  kSetItems = 'u',
  kEmptyDict = '}',
  kProto = 0x80,
  kNewObj = 0x81,
  kTuple1 = 0x85,
  kTuple2 = 0x86,
  kTuple3 = 0x87,
  kNewTrue = 0x88,
  kNewFalse = 0x89,
  kLong1 = 0x8a,
  kLong4 = 0x8b,
  kShortBinUnicode = 0x8c,
  kBinUnicode8 = 0x8d,
  kBinBytes8 = 0x8e,
  kEmptySet = 0x8f,
  kAddItems = 0x90,
  kFrozenSet = 0x91,
  kNewObjEx = 0x92,
  kStackGlobal = 0x93,
  kMemoize = 0x94,
  kFrame = 0x95,
  kByteArray8 = 0x96,
};

class Parser {
 public:
  Parser(ByteReader& reader, std::deque<PickleValue>& values) : reader_(reader), values_(values) {}

  const PickleValue* parse() {
    for (int i = 0; i < kMostInstructions; ++i) {
      const auto opcode = static_cast<Opcode>(reader_.read<uint8_t>());
      if (opcode == Opcode::kStop) return pop();
      step(opcode);
    }
    throw InputError(reader_.path(), "the pickle is over the limit of ", kMostInstructions,
                     " instructions; save the model's state_dict() alone");
  }

 private:
  [[noreturn]] void fail(const char* fault) const {
    reader_.fail("the pickle has ", fault, " before its byte ", reader_.position());
  }

  void push(PickleValue value) { stack_.push_back(&values_.emplace_back(std::move(value))); }
  void push_integer(int64_t number) { push({.kind = Kind::kInteger, .number = number}); }
  void push_text(uint64_t size) { push({.kind = Kind::kText, .text = reader_.take(size)}); }
  void push_sequence(Items items) { push({.kind = Kind::kSequence, .items = std::move(items)}); }

  // Little-endian two's complement, of any size.
  void push_long(uint64_t size) {
    const std::string_view bytes = reader_.take(size);
    if (size > sizeof(int64_t)) {
      push({.text = bytes});
      return;
    }
    int64_t number = size > 0 && static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
    std::memcpy(&number, bytes.data(), size);
    push_integer(number);
  }

  void push_name(std::string_view module, std::string_view name) {
    push({.kind = Kind::kName, .text = name, .module = module});
  }

  std::string_view line() {
    const std::string_view text = reader_.take(reader_.rest().find('\n'));
    reader_.skip(1);
    return text;
  }

  void require(size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) fail("too few operands");
  }

  PickleValue* top() {
    require(1);
    return stack_.back();
  }

  Items pop(size_t count) {
    require(count);
    Items items(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  const PickleValue* pop() { return pop(1).front(); }

  Items pop_to_mark() {
    if (marks_.empty()) fail("a list without a start");
    Items items = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return items;
  }

  void append(const Items& items) {
    Items& target = top()->items;
    target.insert(target.end(), items.begin(), items.end());
  }

  void call(const Items& operands) {
    push({.kind = Kind::kCall, .callee = operands[0], .argument = operands[1]});
  }

  void remember(uint64_t key) { memo_[key] = top(); }

  void recall(uint64_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) fail("a reference to nothing");
    stack_.push_back(found->second);
  }

  void step(Opcode opcode) {
    using enum Opcode;
    switch (opcode) {
      case kProto:
        reader_.skip(1);
        break;
      case kFrame:
        reader_.skip(sizeof(uint64_t));
        break;
      case kMark:
        marks_.push_back(stack_.size());
        break;
      case kPop:
      case kBuild:  // An object's attributes, such as a state dict's _metadata, hold no weights.
        pop();
        break;
      case kPopMark:
        pop_to_mark();
        break;

      case kNone:
        push({});
        break;
      case kBinFloat:
        push({.text = reader_.take(sizeof(double))});
        break;
      case kNewTrue:
      case kNewFalse:
        push_integer(opcode == kNewTrue ? 1 : 0);
        break;
      case kBinInt1:
        push_integer(reader_.read<uint8_t>());
        break;
      case kBinInt2:
        push_integer(reader_.read<uint16_t>());
        break;
      case kBinInt:
        push_integer(reader_.read<int32_t>());
        break;
      case kLong1:
        push_long(reader_.read<uint8_t>());
        break;
      case kLong4:
        push_long(reader_.read<uint32_t>());
        break;
      case kShortBinString:
      case kShortBinBytes:
      case kShortBinUnicode:
        push_text(reader_.read<uint8_t>());
        break;
      case kBinString:
      case kBinBytes:
      case kBinUnicode:
        push_text(reader_.read<uint32_t>());
        break;
      case kBinBytes8:
      case kBinUnicode8:
      case kByteArray8:
        push_text(reader_.read<uint64_t>());
        break;

      case kEmptyTuple:
      case kEmptyList:
      case kEmptySet:
        push_sequence({});
        break;
      case kTuple1:
        push_sequence(pop(1));
        break;
      case kTuple2:
        push_sequence(pop(2));
        break;
      case kTuple3:
        push_sequence(pop(3));
        break;
      case kTuple:
      case kFrozenSet:
        push_sequence(pop_to_mark());
        break;
      case kEmptyDict:
        push({.kind = Kind::kDictionary});
        break;
      case kAppend:
        append(pop(1));
        break;
      case kSetItem:
        append(pop(2));
        break;
      case kAppends:
      case kAddItems:
      case kSetItems:
        append(pop_to_mark());
        break;

      case kGlobal: {
        const std::string_view module = line();
        push_name(module, line());
        break;
      }
      case kStackGlobal: {
        const Items parts = pop(2);
        push_name(parts[0]->text, parts[1]->text);
        break;
      }
      case kReduce:
      case kNewObj:
        call(pop(2));
        break;
      case kNewObjEx:
        call(pop(3));
        break;
      case kBinPersId:
        push({.kind = Kind::kPersistent, .argument = pop()});
        break;

      case kBinPut:
        remember(reader_.read<uint8_t>());
        break;
      case kLongBinPut:
        remember(reader_.read<uint32_t>());
        break;
      case kMemoize:
        remember(memo_.size());
        break;
      case kBinGet:
        recall(reader_.read<uint8_t>());
        break;
      case kLongBinGet:
        recall(reader_.read<uint32_t>());
        break;
      default:
        fail("an instruction that protocols 2 to 5 do not write");
    }
  }

  ByteReader& reader_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<size_t> marks_;
  std::map<uint64_t, PickleValue*> memo_;
};

}  // namespace

Pickle::Pickle(ByteReader& reader) : root_(Parser(reader, values_).parse()) {}

}  // namespace stemloop::weights
