#include "mol/structure_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <gemmi/atof.hpp>
#include <gemmi/mmcif.hpp>
#include <gemmi/numb.hpp>
#include <gemmi/pdb.hpp>
#include <gemmi/read_cif.hpp>
#include <map>

#include "core/error.hpp"
#include "core/text.hpp"
#include "io/descriptor.hpp"
#include "io/input.hpp"
#include "mol/structure_header.hpp"
#include "mol/structure_names.hpp"

namespace stemloop::mol {
namespace {

namespace cif = gemmi::cif;

constexpr size_t kCoordinatesEnd = 54;      // Column of a PDB atom record.
constexpr double kLargestCoordinate = 1e6;  // Angstroms; single precision is too coarse past it.

bool is_coordinate(double value) { return std::abs(value) < kLargestCoordinate; }

// Walks through the lines of a PDB file up to the end of its first model.
class PdbLines {
 public:
  explicit PdbLines(const StructureFile& file) : file_(file), rest_(file.text) {}

  bool next() {
    if (!advance()) return false;
    if (is_atom()) {
      if (line_.size() < kCoordinatesEnd) {
        fail("the atom record ends before its coordinates do; is the file cut short?");
      }
      seen_atom_ = true;
      return true;
    }
    return !(seen_atom_ && ends_model());
  }

  // Call once next() has returned false.
  int count_later_models() {
    int models = 0;
    bool inside = false;
    while (advance()) {
      if (is_atom() && !inside) ++models;
      inside = is_atom() || (inside && !ends_model());
    }
    return models;
  }

  [[nodiscard]] std::string_view line() const { return line_; }
  [[nodiscard]] bool is_atom() const { return line_.starts_with("ATOM") || is_hetero(); }
  [[nodiscard]] bool is_hetero() const { return line_.starts_with("HETATM"); }
  [[nodiscard]] std::string_view atom_name() const { return trim(line_.substr(12, 4)); }
  [[nodiscard]] std::string_view component() const { return trim(line_.substr(17, 3)); }

  // gemmi reads whatever is not a number as zero, so the columns are checked here.
  [[nodiscard]] Point position() const {
    Point point{};
    for (size_t axis = 0; axis < 3; ++axis) {
      const size_t start = 30 + 8 * axis;
      const std::string_view field = trim(line_.substr(start, 8));
      const char* begin = &line_[start];
      const char* end = begin + (line_.substr(start, 8).find_last_not_of(' ') + 1);
      double value = 0;
      const auto parsed = gemmi::fast_from_chars(begin, end, value);
      if (parsed.ec != std::errc() || parsed.ptr != end || !is_coordinate(value)) {
        fail(cat("columns ", start + 1, "-", start + 8, " hold '", field,
                 "', not a coordinate; PDB needs fixed columns and a decimal point"));
      }
      point[axis] = static_cast<float>(value);
    }
    return point;
  }

 private:
  bool advance() {
    if (rest_.empty()) return false;
    const size_t end = std::min(rest_.find('\n'), rest_.size());
    line_ = rest_.substr(0, end);
    rest_.remove_prefix(std::min(end + 1, rest_.size()));
    if (line_.ends_with('\r')) line_.remove_suffix(1);
    ++number_;
    return true;
  }

  [[nodiscard]] bool ends_model() const {
    return line_.starts_with("END") || line_.starts_with("MODEL");
  }

  [[noreturn]] void fail(const std::string& problem) const {
    throw InputError(file_.name, "line ", number_, ": ", problem);
  }

  const StructureFile& file_;
  std::string_view rest_, line_;
  int64_t number_ = 0;
  bool seen_atom_ = false;
};

// Unusual residues keep all atoms, which identify them, and conformers all of their occupancies.
bool belongs_to_trace(const PdbLines& lines) {
  const std::string_view name = lines.atom_name();
  if (name == "P" || name == "C1'" || name == "O3'" || name == "CA") return true;
  if (name == "C1*" || name == "O3*" || name == "C" || name == "N") return true;
  return lines.line()[16] != ' ' || !is_standard_component(lines.component());
}

bool is_wanted_header(std::string_view line, Detail detail) {
  if (line.starts_with("TER") || line.starts_with("MODRES")) return true;
  return detail == Detail::kFull && (line.starts_with("SEQRES") || line.starts_with("REMARK   2") ||
                                     line.starts_with("REMARK   3"));
}

// gemmi ignores the length that SEQRES states, so a lost or damaged line would shorten the chain.
void drop_incomplete_sequences(const std::map<std::string, int, std::less<>>& lengths,
                               gemmi::Structure& parsed, Structure& summary) {
  for (gemmi::Entity& entity : parsed.entities) {
    const auto stated = lengths.find(entity.name);
    if (stated == lengths.end() || stated->second <= std::ssize(entity.full_sequence)) continue;
    summary.warnings.push_back(cat("SEQRES of chain '", entity.name, "' lists ",
                                   entity.full_sequence.size(), " of its ", stated->second,
                                   " residues and is not used"));
    entity.full_sequence.clear();
  }
}

// gemmi sees only the records that are used, so a fault in any other cannot stop it.
void parse_pdb(const StructureFile& file, Detail detail, gemmi::Structure& parsed,
               Structure& summary) {
  std::string kept;
  std::map<std::string, int, std::less<>> lengths;  // By chain.
  PdbLines lines(file);
  while (lines.next()) {
    std::string_view line = lines.line();
    if (lines.is_atom()) {
      if (detail == Detail::kTrace && !belongs_to_trace(lines)) continue;
      static_cast<void>(lines.position());
      line = line.substr(0, 78);  // Old files number their lines where the charge now goes.
    } else if (!is_wanted_header(line, detail)) {
      read_pdb_header(line, summary);
      continue;
    } else if (line.starts_with("SEQRES") && line.size() > 17) {
      lengths.emplace(trim(line.substr(10, 2)),
                      gemmi::string_to_int(&line[13], /*checked=*/false, 4));
    }
    kept.append(line).push_back('\n');
  }
  summary.models = 1 + lines.count_later_models();
  gemmi::PdbReadOptions options;
  options.split_chain_on_ter = true;
  gemmi::populate_structure_from_pdb_string(kept, file.name, parsed, options);
  drop_incomplete_sequences(lengths, parsed, summary);
}

// The block with the atoms. Tags without values and repeated tags are left for the caller to meet.
cif::Block parse_cif_block(const StructureFile& file) {
  cif::Document document =
      gemmi::read_cif_from_memory(file.text.data(), file.text.size(), "line", /*check_level=*/0);
  for (cif::Block& block : document.blocks) {
    if (block.has_tag("_atom_site.Cartn_x")) return std::move(block);
  }
  throw InputError(file.name, "no atoms: the _atom_site table is missing");
}

Point cif_position(const StructureFile& file, const cif::Table::Row& row, int first_column) {
  Point point{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::string& text = row[first_column + axis];
    const double value = cif::as_number(text);
    if (!is_coordinate(value)) {
      throw InputError(file.name, "row ", row.row_index + 1, " of _atom_site: '", text,
                       "' is not a coordinate");
    }
    point[axis] = static_cast<float>(value);
  }
  return point;
}

void warn_of_malformed_tags(const cif::Block& block, Structure& summary) {
  for (const cif::Item& item : block.items) {
    const bool loop = item.type == cif::ItemType::Loop && !item.loop.tags.empty();
    if (!loop && item.type != cif::ItemType::Pair) continue;
    const std::string& tag = loop ? item.loop.tags.front() : item.pair[0];
    if (tag.starts_with("__") || (!loop && item.pair[1].empty())) {
      summary.warnings.push_back(cat("skipped the malformed item ", tag, " at line ",
                                     item.line_number, ", and any like it"));
      return;
    }
  }
}

// Predictors often leave out columns that gemmi requires but that have an obvious default.
void complete_atom_site(cif::Block& block) {
  cif::Table atoms = block.find_mmcif_category("_atom_site.");
  atoms.ensure_loop();
  for (const char* column : {"id", "type_symbol", "label_alt_id", "label_asym_id"}) {
    const std::string tag = std::string("_atom_site.") + column;
    if (!block.has_tag(tag)) atoms.get_loop()->add_columns({tag}, ".");
  }
}

void parse_cif(const StructureFile& file, gemmi::Structure& parsed, Structure& summary) {
  cif::Block block = parse_cif_block(file);
  warn_of_malformed_tags(block, summary);
  complete_atom_site(block);
  for (const auto row : block.find("_atom_site.", {"Cartn_x", "Cartn_y", "Cartn_z"})) {
    cif_position(file, row, 0);
  }
  gemmi::populate_structure_from_block(block, parsed);
  summary.models = static_cast<int>(parsed.models.size());
  read_cif_header(block, file.text.starts_with("# generated by rna3db"), parsed, summary);
}

std::vector<AtomRecord> pdb_records(const StructureFile& file, std::string_view atom_name) {
  std::vector<AtomRecord> records;
  for (PdbLines lines(file); lines.next();) {
    const std::string_view line = lines.line();
    if (!lines.is_atom() || line[12] != ' ' || !line.substr(13).starts_with(atom_name) ||
        lines.atom_name() != atom_name) {
      continue;
    }
    records.push_back({.chain_id = std::string(trim(line.substr(21, 1))),
                       .label_chain_id = "",
                       .component = std::string(lines.component()),
                       .number = gemmi::string_to_int(&line[22], /*checked=*/false, 4),
                       .insertion = line[26],
                       .altloc = line[16],
                       .hetero = lines.is_hetero(),
                       .position = lines.position()});
  }
  return records;
}

std::vector<AtomRecord> cif_records(const StructureFile& file, std::string_view atom_name) {
  // clang-format off
  enum Column { kName, kComponent, kX, kY, kZ, kGroup, kChain, kLabelChain, kNumber, kLabelNumber,
                kInsertion, kAltloc, kModel };
  // clang-format on
  cif::Block block = parse_cif_block(file);
  cif::Table table =
      block.find("_atom_site.",
                 {"label_atom_id", "label_comp_id", "Cartn_x", "Cartn_y", "Cartn_z", "?group_PDB",
                  "?auth_asym_id", "?label_asym_id", "?auth_seq_id", "?label_seq_id",
                  "?pdbx_PDB_ins_code", "?label_alt_id", "?pdbx_PDB_model_num"});
  std::vector<AtomRecord> records;
  std::string model;
  for (const auto row : table) {
    const auto text = [&](Column column) { return row.has(column) ? row.str(column) : ""; };
    const auto letter = [&](Column column) { return (text(column) + ' ').front(); };
    if (text(kName) != atom_name) continue;
    if (records.empty()) model = text(kModel);
    if (text(kModel) != model) break;
    const std::string number = text(row.has(kNumber) ? kNumber : kLabelNumber);
    records.push_back({.chain_id = text(row.has(kChain) ? kChain : kLabelChain),
                       .label_chain_id = text(kLabelChain),
                       .component = text(kComponent),
                       .number = gemmi::string_to_int(number, /*checked=*/false),
                       .insertion = letter(kInsertion),
                       .altloc = letter(kAltloc),
                       .hetero = text(kGroup) == "HETATM",
                       .position = cif_position(file, row, kX)});
  }
  return records;
}

// Gives gemmi's exceptions the name of the file.
template <typename Parse>
auto naming_file(const StructureFile& file, const Parse& parse) {
  try {
    return parse();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw InputError(file.name, "not valid ",
                     file.format == CoordinateFormat::kPdb ? "PDB" : "mmCIF", " (", error.what(),
                     "); is the file damaged or cut short?");
  }
}

}  // namespace

StructureFile load_structure_file(const std::string& path) {
  StructureFile file{.name = io::input_name(path), .text = io::read_text(path)};
  if (file.text.find('\n') == std::string::npos) std::ranges::replace(file.text, '\r', '\n');
  constexpr std::string_view kSpace = " \t\r\n";
  size_t start = file.text.find_first_not_of(kSpace);
  if (start == std::string::npos) throw InputError(file.name, "the file is empty");
  while (start != std::string::npos && file.text[start] == '#') {
    start = file.text.find_first_not_of(kSpace, file.text.find('\n', start));
  }
  if (start != std::string::npos && gemmi::iequal(file.text.substr(start, 5), "data_")) {
    file.format = CoordinateFormat::kMmcif;
  }
  return file;
}

void parse_first_model(const StructureFile& file, Detail detail, gemmi::Structure& parsed,
                       Structure& summary) {
  naming_file(file, [&] {
    if (file.format == CoordinateFormat::kPdb) {
      parse_pdb(file, detail, parsed, summary);
    } else {
      parse_cif(file, parsed, summary);
    }
  });
  if (parsed.models.empty() || parsed.models.front().chains.empty()) {
    throw InputError(file.name, "no usable atoms; expected a PDB or mmCIF coordinate file");
  }
  parsed.models.erase(parsed.models.begin() + 1, parsed.models.end());
}

std::vector<AtomRecord> read_atom_records(const StructureFile& file, std::string_view atom_name) {
  return naming_file(file, [&] {
    return file.format == CoordinateFormat::kPdb ? pdb_records(file, atom_name)
                                                 : cif_records(file, atom_name);
  });
}

}  // namespace stemloop::mol
