// The file of a set that training reads. See stemloop-set(5).
#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "data/packing.hpp"
#include "data/spool.hpp"
#include "data/training_set.hpp"

namespace stemloop::data {

constexpr const char* kSetFileName = "structures.set";

bool is_set(const std::filesystem::path& folder);

// A packed record or alignment.
struct Block {
  Extent extent;
  uint64_t hash = 0;
};

struct SetIndex {
  std::vector<Entry> entries;
  std::vector<Block> records;               // [entries]
  std::map<std::string, Block> alignments;  // By sequence.
  std::string components;                   // CIF text.
};

// `index` gives its blocks' places in the spool, and no hashes yet.
void write_set_file(SetIndex index, const Spool& spool,
                    const std::function<void(std::string_view)>& write);

// The index is checked on opening, and each block when it is read.
class SetFile {
 public:
  SetFile(io::MappedFile mapping, std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const SetIndex& index() const { return index_; }
  [[nodiscard]] const std::string& hash() const { return hash_; }
  [[nodiscard]] Unpacker read(const Block& block) const;

 private:
  io::MappedFile mapping_;
  std::string path_;
  std::string_view bytes_;
  SetIndex index_;
  std::string hash_;
};

}  // namespace stemloop::data
