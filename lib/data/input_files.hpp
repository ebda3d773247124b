// Finds the files of a flat folder, a wwPDB mirror or an RNA3DB release.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stemloop::data {

struct InputFile {
  std::filesystem::path path;
  std::string
      shown;  // Relative to the folder that was given, so tables do not depend on its place.
};

// A file or some of its chains, left out.
struct Skip {
  std::string file, chains;
  std::string reason;  // Its kind, then any particulars after ": ".
};

// Every file at any depth that is neither hidden nor part of a set, in a fixed order.
std::vector<InputFile> list_files(const std::vector<std::string>& paths);

// The name's last suffix but for .gz, in lower case.
std::string format_suffix(const std::filesystem::path& path);

// The files that hold one structure, best first.
struct StructureSource {
  std::string name;
  std::vector<InputFile> files;
};

std::vector<StructureSource> structure_sources(const std::vector<InputFile>& files,
                                               std::vector<Skip>& skipped);

// True if this is a wwPDB entry whose stated sequences show that it has no RNA. It reads only as
// far as those, which is what makes a whole mirror quick.
bool states_no_rna(const InputFile& file);

// What went wrong with the file, without its path.
std::string fault_in(const InputFile& file, const std::exception& error);

}  // namespace stemloop::data
