#include "io/input.hpp"

#include <htslib/bgzf.h>
#include <htslib/hfile.h>
#include <htslib/hts_log.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.hpp"
#include "io/descriptor.hpp"

namespace stemloop::io {
namespace {

constexpr size_t kChunkBytes = 1 << 16;
constexpr size_t kLongestLine = size_t{256} << 20;
constexpr size_t kLargestText = size_t{2} << 30;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kDamaged =
    "the compressed data is truncated or corrupt; copy or download the file again";

// How files that are not UTF-8 text begin.
constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kRefusals{{
    {"\xFF\xFE", "is UTF-16 text; save it as UTF-8"},
    {"\xFE\xFF", "is UTF-16 text; save it as UTF-8"},
    {"\xFD\x37zXZ", "is xz-compressed; unpack it, or use gzip"},
    {"\x28\xB5\x2F\xFD", "is zstd-compressed; unpack it, or use gzip"},
    {"BZh91AY", "is bzip2-compressed; unpack it, or use gzip"},
    {"PK\x03\x04", "is a zip archive or a spreadsheet; unpack it, or save it as text"},
    {"\x1F\x8B", "is gzip cut short or compressed twice; copy it again, or unpack it"},
}};

// Decompressed bytes, without a byte-order mark.
class Stream {
 public:
  explicit Stream(const std::string& path) : name_(input_name(path)) {
    [[maybe_unused]] static const bool silenced = (hts_set_log_level(HTS_LOG_OFF), true);
    // htslib gets a descriptor, never the path: it would fetch one that looks like a URL.
    Descriptor descriptor = open_for_reading(path);
    hFILE* raw = hdopen(descriptor.number(), "r");
    if (raw != nullptr) {
      descriptor.release();
      file_.reset(bgzf_hopen(raw, "r"));
      if (!file_) hclose_abruptly(raw);
    }
    if (!file_) throw InputError(name_, "cannot read: ", system_reason());
  }

  // Adds the next chunk to the text; false at the end.
  bool append_to(std::string& text) {
    if (finished_) return false;
    const size_t start = text.size();
    text.resize(start + kChunkBytes);
    const ssize_t count = bgzf_read(file_.get(), &text[start], kChunkBytes);
    if (count < 0 && !file_->is_compressed)
      throw InputError(name_, "cannot read: ", system_reason());
    if (count < 0) throw InputError(name_, kDamaged);
    text.resize(start + count);
    finished_ = std::cmp_less(count, kChunkBytes);
    // bgzip cut between two blocks is valid gzip; only the missing end marker shows the loss.
    if (finished_ && file_->is_compressed && !file_->is_gzip && !file_->last_block_eof) {
      throw InputError(name_, kDamaged);
    }
    if (std::exchange(at_start_, false)) check_start(text);
    return count > 0;
  }

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  struct Close {
    void operator()(BGZF* file) const { bgzf_close(file); }
  };

  void check_start(std::string& text) const {
    if (text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
    for (const auto& [signature, refusal] : kRefusals) {
      if (text.starts_with(signature)) throw InputError(name_, refusal);
    }
  }

  std::string name_;
  std::unique_ptr<BGZF, Close> file_;
  bool at_start_ = true;
  bool finished_ = false;
};

}  // namespace

struct Input::State {
  Stream stream;
  std::string buffer;
  size_t start = 0;  // Of the next line.
  int64_t line_number = 0;
  bool after_carriage_return = false;

  bool refill() {
    buffer.erase(0, std::exchange(start, 0));
    if (buffer.size() > kLongestLine) {
      throw InputError(stream.name(), "line ", line_number + 1, " is longer than the limit of ",
                       kLongestLine >> 20, " MiB");
    }
    return stream.append_to(buffer);
  }

  [[nodiscard]] std::string_view unread() const { return std::string_view(buffer).substr(start); }
};

Input::Input(const std::string& path) : state_(new State{.stream = Stream(path)}) {}
Input::Input(Input&&) noexcept = default;
Input& Input::operator=(Input&&) noexcept = default;
Input::~Input() = default;

bool Input::read_line(std::string_view& line) {
  State& state = *state_;
  if (state.after_carriage_return) {
    if (state.unread().empty()) state.refill();
    if (state.unread().starts_with('\n')) ++state.start;
  }
  size_t length = 0;
  do {
    // Two memchr calls: find_first_of would test a byte at a time.
    std::string_view rest = state.unread().substr(length);
    rest = rest.substr(0, rest.find('\n'));
    length += std::min(rest.size(), rest.find('\r'));
  } while (length == state.unread().size() && state.refill());

  const std::string_view unread = state.unread();
  if (unread.empty()) return false;
  line = unread.substr(0, length);
  state.after_carriage_return = unread.substr(length).starts_with('\r');
  state.start += std::min(length + 1, unread.size());
  ++state.line_number;
  // Files joined by cat keep their marks.
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  return true;
}

int64_t Input::line_number() const { return state_->line_number; }

const std::string& Input::name() const { return state_->stream.name(); }

std::string read_text(const std::string& path) {
  Stream stream(path);
  std::string text;
  while (stream.append_to(text)) {
    if (text.size() + kChunkBytes > kLargestText) {
      throw InputError(stream.name(), "is larger than the limit of ", kLargestText >> 30, " GiB");
    }
  }
  return text;
}

}  // namespace stemloop::io
