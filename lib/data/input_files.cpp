#include "data/input_files.hpp"

#include <algorithm>
#include <map>
#include <regex>
#include <set>
#include <sstream>

#include "core/error.hpp"
#include "core/text.hpp"
#include "data/set_file.hpp"
#include "io/input.hpp"
#include "mol/structure_names.hpp"
#include "seq/sequence.hpp"
#include "seq/unique_names.hpp"

namespace stemloop::data {
namespace {

namespace fs = std::filesystem;

void list_folder(const fs::path& folder, const fs::path& shown, std::set<fs::path>& visited,
                 std::vector<InputFile>& files) {
  std::error_code fault;
  const fs::directory_iterator listing(folder, fault);
  if (fault) throw InputError(folder, "cannot list the folder: ", fault.message());
  if (!visited.insert(fs::canonical(folder)).second) return;  // Links can lead back.
  std::vector<fs::directory_entry> entries(begin(listing), end(listing));
  std::ranges::sort(entries);
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.')) continue;
    if (!entry.is_directory(fault)) {
      files.push_back({entry.path(), shown / name});
    } else if (!is_set(entry.path())) {
      list_folder(entry.path(), shown / name, visited, files);
    }
  }
}

// The id in 1ehz.cif, pdb1ehz.ent, 1ehz.pdb1, 1ehz-assembly1.cif or pdb_00001ehz.cif; else "".
std::string archive_id(const fs::path& path) {
  static const std::regex pattern(
      "(?:pdb|pdb_0000)?([1-9][0-9a-z]{3})(?:-assembly[0-9]+|-noatom|_updated)?",
      std::regex::icase);
  const std::string stem = seq::file_stem(path);
  std::smatch match;
  return std::regex_match(stem, match, pattern) ? match.str(1) : "";
}

bool is_mmcif(const InputFile& file) { return format_suffix(file.path).ends_with("cif"); }

std::string objection_to(const InputFile& file) {
  static const std::regex structure(R"(\.(pdb[0-9]*|ent|cif|mmcif))");
  static const std::regex reflections("r[1-9][0-9a-z]{3}sf|.*-sf");
  if (!std::regex_match(format_suffix(file.path), structure)) {
    return "not named like a structure: expected .pdb, .ent or .cif, perhaps with .gz";
  }
  if (std::regex_match(seq::file_stem(file.path), reflections)) return "structure factors";
  if (cat('/', file.shown).find("/obsolete/") != std::string::npos) return "obsolete entry";
  return "";
}

// mmCIF states more than PDB, and an entry's own file more than its assembly's.
auto preference(const InputFile& file) {
  const bool derived = file.path.filename().string().find('-') != std::string::npos ||
                       !seq::is_letter(format_suffix(file.path).back());
  return std::pair(derived, !is_mmcif(file));
}

bool is_protein_or_dna(std::string_view seqres) {
  constexpr size_t kFirstResidue = 19;
  constexpr size_t kWidth = 51;
  std::istringstream codes(
      std::string(seqres.substr(std::min(kFirstResidue, seqres.size()), kWidth)));
  int balance = 0;
  for (std::string code; codes >> code;) {
    balance += code == "UNK" || (code.size() > 1 && mol::is_standard_component(code)) ? 1 : -1;
  }
  return balance > 0;
}

}  // namespace

std::vector<InputFile> list_files(const std::vector<std::string>& paths) {
  std::vector<InputFile> files;
  std::set<fs::path> visited;
  for (const std::string& path : paths) {
    std::error_code fault;
    const fs::file_status status = fs::status(path, fault);
    if (fault) throw InputError(path, fault.message());
    if (fs::is_directory(status)) {
      list_folder(path, paths.size() > 1 ? path : "", visited, files);
    } else {
      files.push_back({path, paths.size() > 1 ? fs::path(path) : fs::path(path).filename()});
    }
  }
  return files;
}

std::string format_suffix(const fs::path& path) {
  const fs::path name = lower_case(path.filename().string());
  const bool compressed = name.extension() == ".gz" || name.extension() == ".bgz";
  return compressed ? name.stem().extension() : name.extension();
}

std::vector<StructureSource> structure_sources(const std::vector<InputFile>& files,
                                               std::vector<Skip>& skipped) {
  std::vector<StructureSource> sources;
  std::map<std::string, size_t> places;
  for (const InputFile& file : files) {
    if (const std::string objection = objection_to(file); !objection.empty()) {
      skipped.push_back({file.shown, "", objection});
      continue;
    }
    // A mirror keeps its formats in different folders. Other names count only within a folder.
    const std::string id = archive_id(file.path);
    const std::string stem = seq::file_stem(file.path);
    const std::string key = id.empty() ? (file.path.parent_path() / stem).string() : lower_case(id);
    const auto [place, is_new] = places.try_emplace(key, sources.size());
    if (is_new) sources.push_back({id.empty() ? stem : id, {}});
    sources[place->second].files.push_back(file);
  }
  for (StructureSource& source : sources) std::ranges::stable_sort(source.files, {}, preference);
  return sources;
}

bool states_no_rna(const InputFile& file) {
  const bool mmcif = is_mmcif(file);
  // Someone's own PDB file may have RNA docked to a protein whose SEQRES it has kept.
  if (archive_id(file.path).empty() || (!mmcif && format_suffix(file.path) != ".ent")) return false;
  io::Input input(file.path);
  bool stated = false;
  for (std::string_view line; input.read_line(line);) {
    if (line.starts_with("ATOM") || line.starts_with("_atom_site.")) return false;
    if (mmcif) {
      if (line.find("polyribonucleotide") != std::string_view::npos) return false;
      if (stated && line.starts_with('_') && !line.starts_with("_entity_poly.")) return true;
      stated = stated || line.starts_with("_entity_poly.type");
    } else if (line.starts_with("SEQRES")) {
      if (!is_protein_or_dna(line)) return false;
      stated = true;
    } else if (stated) {
      return true;
    }
  }
  return false;
}

std::string fault_in(const InputFile& file, const std::exception& error) {
  const std::string message = describe(error);
  const std::string place = cat(file.path.string(), ": ");
  return cat("unreadable: ", message.substr(message.starts_with(place) ? place.size() : 0));
}

}  // namespace stemloop::data
