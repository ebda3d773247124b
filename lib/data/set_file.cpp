#include "data/set_file.hpp"

#include <bit>
#include <cmath>
#include <cstring>

#include "core/hash.hpp"
#include "mol/date.hpp"

namespace stemloop::data {
namespace {

constexpr std::string_view kSignature = "Stemloop set ";
constexpr std::string_view kFirstLine = "Stemloop set 1\n";

// The end of the file, little-endian.
struct Trailer {
  uint64_t index_offset = 0, index_hash = 0;
};

void pack_block(const Block& block, Packer& out) {
  out.number(block.extent.offset);
  out.number(block.extent.size);
  out.number(block.hash);
}

Block unpack_block(Unpacker& in, uint64_t end) {
  const Block block{{in.number(), in.number()}, in.number()};
  in.require(block.extent.offset <= end && block.extent.size <= end - block.extent.offset);
  return block;
}

std::string pack_index(const SetIndex& index) {
  Packer out;
  out.number(index.entries.size());
  for (size_t number = 0; number < index.entries.size(); ++number) {
    const Entry& entry = index.entries[number];
    out.text(entry.name);
    out.number(entry.sequences.size());
    for (const std::string& sequence : entry.sequences) out.text(sequence);
    out.number(entry.tokens);
    out.number(entry.cluster);
    out.number(std::bit_cast<uint32_t>(entry.resolution));
    out.text(entry.release_date);
    out.number(entry.file_chains);
    pack_block(index.records[number], out);
  }
  out.number(index.alignments.size());
  for (const auto& [sequence, block] : index.alignments) {
    out.text(sequence);
    pack_block(block, out);
  }
  out.text(index.components);
  return out.take();
}

std::string unpack_sequence(Unpacker& in) {
  std::string sequence(in.text());
  in.require(!sequence.empty() && std::strspn(sequence.c_str(), "ACGUN") == sequence.size());
  return sequence;
}

SetIndex unpack_index(Unpacker in, uint64_t blocks_end) {
  SetIndex index;
  const int entries = in.count();
  in.require(entries > 0);
  for (int number = 0; number < entries; ++number) {
    Entry& entry = index.entries.emplace_back();
    entry.name = in.text();
    for (int left = in.count(); left > 0; --left) entry.sequences.push_back(unpack_sequence(in));
    entry.tokens = in.below();
    entry.cluster = in.below(entries);
    entry.resolution = std::bit_cast<float>(in.below());
    entry.release_date = in.text();
    entry.file_chains = in.below();
    in.require(!entry.sequences.empty() && std::isfinite(entry.resolution) &&
               (entry.release_date.empty() || mol::is_date(entry.release_date)));
    index.records.push_back(unpack_block(in, blocks_end));
  }
  for (int left = in.count(); left > 0; --left) {
    const std::string sequence = unpack_sequence(in);
    index.alignments[sequence] = unpack_block(in, blocks_end);
  }
  index.components = in.text();
  return index;
}

}  // namespace

bool is_set(const std::filesystem::path& folder) {
  std::error_code unreachable;
  return std::filesystem::exists(folder / kSetFileName, unreachable);
}

void write_set_file(SetIndex index, const Spool& spool,
                    const std::function<void(std::string_view)>& write) {
  write(kFirstLine);
  uint64_t offset = kFirstLine.size();
  const auto copy = [&](Block& block) {
    const std::string bytes = spool.read(block.extent);
    write(bytes);
    block = {{offset, bytes.size()}, hash64(bytes)};
    offset += bytes.size();
  };
  for (Block& block : index.records) copy(block);
  for (auto& [sequence, block] : index.alignments) copy(block);
  const std::string packed = pack_index(index);
  write(packed);
  const Trailer trailer{offset, hash64(packed)};
  write({reinterpret_cast<const char*>(&trailer), sizeof trailer});
}

SetFile::SetFile(io::MappedFile mapping, std::string path)
    : mapping_(std::move(mapping)),
      path_(std::move(path)),
      bytes_(reinterpret_cast<const char*>(mapping_.bytes().data()), mapping_.bytes().size()) {
  if (!bytes_.starts_with(kSignature)) {
    throw InputError(path_, "not a training set; make one with rna-data structures");
  }
  if (bytes_.size() < kFirstLine.size() + sizeof(Trailer)) throw DamagedSet(path_);
  if (!bytes_.starts_with(kFirstLine)) {
    throw InputError(path_, "the set has another format version than this program; rerun rna-data");
  }
  const size_t end = bytes_.size() - sizeof(Trailer);
  Trailer trailer;
  std::memcpy(&trailer, &bytes_[end], sizeof trailer);
  if (trailer.index_offset > end) throw DamagedSet(path_);
  const Extent packed{trailer.index_offset, end - trailer.index_offset};
  index_ = unpack_index(read({packed, trailer.index_hash}), packed.offset);
  Hasher hasher;  // The index holds the hash of every block.
  hasher.add(bytes_.substr(packed.offset, packed.size));
  hash_ = hasher.hex();
}

Unpacker SetFile::read(const Block& block) const {
  const std::string_view bytes = bytes_.substr(block.extent.offset, block.extent.size);
  if (hash64(bytes) != block.hash) throw DamagedSet(path_);
  return {bytes, path_};
}

}  // namespace stemloop::data
