#include "seq/alignment_prep.hpp"

#include <algorithm>
#include <filesystem>

#include "core/log.hpp"
#include "core/parallel.hpp"
#include "io/output.hpp"
#include "io/table.hpp"
#include "seq/alignment_file.hpp"
#include "seq/unique_names.hpp"

namespace stemloop::seq {
namespace {

std::vector<std::string> output_paths(const std::vector<std::string>& inputs,
                                      const std::string& output) {
  if (output == "-" ||
      (output.ends_with(kAlignmentExtension) && !std::filesystem::is_directory(output))) {
    if (inputs.size() > 1) throw UsageError("several alignments need a folder after -o");
    return {output};
  }
  UniqueNames names;
  std::vector<std::string> paths;
  paths.reserve(inputs.size());
  for (const std::string& input : inputs) {
    paths.push_back(std::filesystem::path(output) /
                    (names.claim(file_stem(input)) + kAlignmentExtension));
  }
  return paths;
}

// Returns the input's line of the report.
std::string convert(const std::string& input, const std::string& path,
                    const AlignmentOptions& options) {
  const CompactAlignment alignment = read_compact_alignment({input}, options);
  write_alignment_file(path, alignment, options.max_depth);
  if (alignment.depth() == options.max_depth && alignment.rows_read > options.max_depth) {
    log::note(input, ": kept the first ", options.max_depth, " distinct rows (--max-depth)");
  }
  if (path == "-") log::note(input, ": width ", alignment.width(), ", depth ", alignment.depth());
  return io::tsv_row(
      {input, path, cat(alignment.width()), cat(alignment.depth()), cat(alignment.rows_read)});
}

}  // namespace

void prepare_alignments(const std::vector<std::string>& inputs, const std::string& output,
                        const AlignmentOptions& options, int threads) {
  const std::vector<std::string> paths = output_paths(inputs, output);
  std::vector<std::string> lines(inputs.size());
  parallel_for(std::ssize(inputs), threads, [&](int64_t i) {
    try {
      lines[i] = convert(inputs[i], paths[i], options);
    } catch (const std::exception& error) {
      if (inputs.size() == 1) throw;
      log::error(describe(error));
    }
  });
  if (output != "-") {
    io::Output report("-");
    report.write(io::tsv_row({"alignment", "features", "width", "depth", "rows_read"}));
    for (const std::string& line : lines) report.write(line);
    report.commit();
  }
  if (const auto failed = std::ranges::count(lines, ""); failed > 0) {
    throw Error(failed, " of ", inputs.size(), " alignments failed");
  }
}

}  // namespace stemloop::seq
