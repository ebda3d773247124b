// NAME.msa: an alignment as compact integers. See stemloop-msa(5).
#pragma once

#include <string>

#include "seq/compact_alignment.hpp"

namespace stemloop::seq {

constexpr const char* kAlignmentExtension = ".msa";

void write_alignment_file(const std::string& path, const CompactAlignment& alignment,
                          int64_t max_depth);
Alignment read_alignment_file(const std::string& path);

}  // namespace stemloop::seq
