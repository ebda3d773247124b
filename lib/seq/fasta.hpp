// RNA sequences from FASTA, as people save and type it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "seq/lines.hpp"
#include "seq/unique_names.hpp"

namespace stemloop::seq {

struct FastaRecord {
  std::string name;       // The header's first word, or "record_N" if it has none.
  std::string file_name;  // Safe, without an extension, and unique within the file.
  std::string sequence;   // A, C, G, U and N; empty if there is a fault.
  std::string fault;      // Why the record is unusable, as a complete message; otherwise empty.
};

class FastaReader {
 public:
  explicit FastaReader(const std::string& path) : FastaReader(Lines(path)) {}
  explicit FastaReader(Lines lines);  // Throws unless a first record follows.

  // A bad record comes back with its `fault`, so that a batch can go on. A bad file throws.
  bool next(FastaRecord& record);

 private:
  Lines lines_;
  UniqueNames names_;
  int64_t count_ = 0;
};

// Every record. Throws at the first fault.
std::vector<FastaRecord> read_fasta(const std::string& path);

}  // namespace stemloop::seq
