// A3M, aligned FASTA and Stockholm, streamed: memory follows the rows kept, not the file.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/error.hpp"
#include "seq/alignment.hpp"
#include "seq/job.hpp"

namespace stemloop::seq {

struct AlignmentOptions {
  Molecule molecule = Molecule::kRna;
  // If given, the first row must spell it. It also selects among several alignments in one file.
  std::string query{};
  int64_t max_depth = 16384;  // Distinct rows to keep, the query included.
  // Protenix reads T in an RNA alignment as N. Only comparisons with it should want that.
  bool thymine_is_unknown = false;
};

// A sound alignment, but of another sequence.
class WrongQuery : public InputError {
 public:
  WrongQuery(const std::string& file, const std::string& found, const std::string& expected);
};

// Only its name tells an A3M file without gaps from a FASTA file of many targets.
bool is_named_like_alignment(std::string_view path);

// The first row is the query, and its letters are the columns.
Alignment read_alignment(const AlignmentSource& source, const AlignmentOptions& options = {});

}  // namespace stemloop::seq
