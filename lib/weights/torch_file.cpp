#include "weights/torch_file.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "core/parallel.hpp"
#include "weights/pickle.hpp"
#include "weights/state_dict.hpp"
#include "weights/zip.hpp"

namespace stemloop::weights {
namespace {

constexpr std::string_view kZipStart = "PK\3\4";
constexpr std::string_view kOlderMagic = "\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";

// Room for every storage to be viewed twice with odd strides.
size_t copy_limit(const ByteReader& file) { return 2 * file.rest().size(); }

[[noreturn]] void refuse_big_endian(const ByteReader& file) {
  throw InputError(file.path(), "was saved on a big-endian machine; load and save it on this one");
}

// FOLDER/data.pkl, with each storage in FOLDER/data/KEY.
Checkpoint read_archive(const ByteReader& file) {
  const std::map<std::string, ZipMember> members = read_zip(file);
  const auto index = std::ranges::find_if(members, [](const auto& member) {
    return member.first.ends_with("/data.pkl") && std::ranges::count(member.first, '/') == 1;
  });
  if (index == members.end()) {
    throw InputError(file.path(), "is a zip archive, but not one from torch.save; unpack it and ",
                     "give the checkpoint inside");
  }
  const std::string folder = index->first.substr(0, index->first.find('/') + 1);
  const auto stored_bytes = [&](const std::string& name) {
    const auto found = members.find(name);
    if (found == members.end()) file.fail("the archive lacks ", printable(name));
    if (found->second.compressed) {
      throw InputError(file.path(), "has been compressed since torch.save wrote it; use the ",
                       "original, or pack it again with `zip -0`");
    }
    return found->second.bytes;
  };
  const auto verify = [&](const std::string& name) {
    if (!members.at(name).intact()) file.fail("the checksum of ", printable(name), " is wrong");
  };

  ByteReader pickle_bytes(file.path(), stored_bytes(index->first));
  verify(index->first);
  if (members.contains(folder + "byteorder") && stored_bytes(folder + "byteorder") == "big") {
    refuse_big_endian(file);
  }
  std::set<std::string> used;  // An optimiser's state, often most of the file, is never touched.
  Checkpoint checkpoint = read_state_dict(
      file.path(), Pickle(pickle_bytes), copy_limit(file), [&](std::string_view key) {
        return stored_bytes(*used.insert(cat(folder, "data/", key)).first);
      });
  const std::vector<std::string> names(used.begin(), used.end());
  parallel_for(std::ssize(names), available_cpus(), [&](int64_t i) { verify(names[i]); });
  return checkpoint;
}

void require_little_endian(const ByteReader& file, const PickleValue& machine) {
  for (size_t i = 0; i + 1 < machine.items.size(); i += 2) {
    if (machine.items[i]->text == "little_endian" && machine.items[i + 1]->number == 0) {
      refuse_big_endian(file);
    }
  }
}

// Five pickles, then each storage as a count and its elements. There are no checksums.
Checkpoint read_older(ByteReader& file) {
  const size_t limit = copy_limit(file);
  const Pickle magic(file);
  const Pickle version(file);
  require_little_endian(file, Pickle(file).root());
  const Pickle content(file);
  const Pickle keys(file);

  std::map<std::string_view, size_t> widths;
  for (const PickleValue& value : content.values()) {
    // Whole modules are saved with references to their source code, too.
    if (value.kind != PickleValue::Kind::kPersistent || value.argument->items.empty() ||
        value.argument->items[0]->text != "storage") {
      continue;
    }
    const Storage storage = describe_storage(file.path(), value);
    widths[storage.key] = io::size_of(storage.dtype);
  }
  std::map<std::string_view, std::string_view> storages;
  for (const PickleValue* key : keys.root().items) {
    if (!widths.contains(key->text)) file.fail("storage ", printable(key->text), " has no type");
    const uint64_t count = std::min(file.read<uint64_t>(), UINT64_MAX / sizeof(double));
    storages[key->text] = file.take(count * widths[key->text]);
  }
  return read_state_dict(file.path(), content, limit,
                         [&](std::string_view key) { return storages[key]; });
}

}  // namespace

bool is_torch_file(std::string_view bytes) {
  // The magic number follows the pickle's own header, whose length depends on the protocol.
  return bytes.starts_with(kZipStart) ||
         bytes.substr(0, 32).find(kOlderMagic) != std::string_view::npos;
}

Checkpoint read_torch_file(ByteReader file) {
  return file.rest().starts_with(kZipStart) ? read_archive(file) : read_older(file);
}

}  // namespace stemloop::weights
