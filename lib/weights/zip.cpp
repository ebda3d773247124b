// Field positions are those of PKWARE's APPNOTE, sections 4.3 and 4.5.3.
#include "weights/zip.hpp"

#include <zlib.h>

#include <algorithm>

namespace stemloop::weights {
namespace {

using namespace std::string_view_literals;

constexpr auto kLocalHeader = "PK\3\4"sv;
constexpr auto kDirectoryEntry = "PK\1\2"sv;
constexpr auto kEnd = "PK\5\6"sv;
constexpr auto kEnd64 = "PK\6\6"sv;
constexpr auto kEnd64Locator = "PK\6\7"sv;
constexpr uint64_t kLocatorSize = 20;
constexpr uint64_t kEndSize = 22;
constexpr uint64_t kLongestEnd = kEndSize + 65535;  // With a comment.
constexpr uint64_t kMostMembers = 1'000'000;

void expect(ByteReader& archive, std::string_view signature) {
  const uint64_t position = archive.position();
  if (archive.take(signature.size()) != signature) archive.fail("no zip record at byte ", position);
}

// Moves to the first directory entry and returns how many there are.
uint64_t open_directory(ByteReader& archive) {
  const uint64_t size = archive.seek(0).rest().size();
  const uint64_t tail = size - std::min(size, kLongestEnd);
  const size_t found = archive.seek(tail).rest().rfind(kEnd);
  if (found == std::string_view::npos) archive.fail("the zip archive has no directory at its end");
  const uint64_t end = tail + found;
  archive.seek(end + kEndSize);  // Fails if the record is cut short.

  if (end >= kLocatorSize && archive.seek(end - kLocatorSize).take(4) == kEnd64Locator) {
    expect(archive.seek(archive.skip(4).read<uint64_t>()), kEnd64);
    const auto count = archive.skip(28).read<uint64_t>();
    archive.seek(archive.skip(8).read<uint64_t>());
    return count;
  }
  const auto count = archive.seek(end + 10).read<uint16_t>();
  archive.seek(archive.skip(4).read<uint32_t>());
  return count;
}

// The extra field that holds whichever sizes and offset did not fit in 32 bits.
ByteReader wide_fields(const std::string& path, std::string_view extra_fields) {
  ByteReader fields(path, extra_fields);
  while (fields.rest().size() >= 4) {
    const auto id = fields.read<uint16_t>();
    const std::string_view content = fields.take(fields.read<uint16_t>());
    if (id == 1) return {path, content};
  }
  return {path, {}};
}

}  // namespace

bool ZipMember::intact() const {
  // PyTorch writes zero when it is told not to compute checksums.
  return crc == 0 || crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()) == crc;
}

std::map<std::string, ZipMember> read_zip(ByteReader archive) {
  ByteReader directory = archive;
  const uint64_t count = open_directory(directory);
  if (count > kMostMembers) archive.fail("the zip archive claims ", count, " members");

  std::map<std::string, ZipMember> members;
  for (uint64_t i = 0; i < count; ++i) {
    expect(directory, kDirectoryEntry);
    ZipMember member;
    member.compressed = directory.skip(6).read<uint16_t>() != 0;
    member.crc = directory.skip(4).read<uint32_t>();
    uint64_t stored_size = directory.read<uint32_t>();
    uint64_t full_size = directory.read<uint32_t>();
    const auto name_size = directory.read<uint16_t>();
    const auto extra_size = directory.read<uint16_t>();
    const auto comment_size = directory.read<uint16_t>();
    uint64_t offset = directory.skip(8).read<uint32_t>();
    const std::string name(directory.take(name_size));
    ByteReader wide = wide_fields(archive.path(), directory.take(extra_size));
    for (uint64_t* field : {&full_size, &stored_size, &offset}) {
      if (*field == UINT32_MAX) *field = wide.read<uint64_t>();
    }
    directory.skip(comment_size);

    expect(archive.seek(offset), kLocalHeader);
    const auto local_name_size = archive.skip(22).read<uint16_t>();
    const auto padding = archive.read<uint16_t>();
    if (archive.take(local_name_size) != name) {
      archive.fail("the zip member at byte ", offset, " is not ", printable(name));
    }
    member.bytes = archive.skip(padding).take(stored_size);
    members[name] = member;
  }
  return members;
}

}  // namespace stemloop::weights
