// The text of a coordinate file and its syntax. What the atoms mean is structure.hpp's job.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "mol/structure.hpp"

namespace gemmi {
struct Structure;
}

namespace stemloop::mol {

enum class CoordinateFormat { kPdb, kMmcif };

struct StructureFile {
  std::string name;  // For messages.
  std::string text;
  CoordinateFormat format = CoordinateFormat::kPdb;
};

StructureFile load_structure_file(const std::string& path);

// Fills `parsed` with the first model, and sets the model count and warnings of `summary`.
void parse_first_model(const StructureFile& file, Detail detail, gemmi::Structure& parsed,
                       Structure& summary);

// An atom as written, with no name modernised and no conformer chosen.
struct AtomRecord {
  std::string chain_id, label_chain_id, component;
  int number = 0;
  char insertion = ' ', altloc = ' ';
  bool hetero = false;
  Point position{};
};

// The first model's atoms of one name, in file order. In a PDB file the name must start in
// column 14, as the format prescribes for one-letter elements.
std::vector<AtomRecord> read_atom_records(const StructureFile& file, std::string_view atom_name);

// x' = rotation * x + translation
struct RigidMotion {
  std::array<double, 9> rotation{1, 0, 0, 0, 1, 0, 0, 0, 1};  // Row-major.
  std::array<double, 3> translation{};
};

// Every atom of the first model, moved, as the text of a file.
std::string moved_structure(const StructureFile& file, const RigidMotion& motion,
                            CoordinateFormat format);

}  // namespace stemloop::mol
