#include <gemmi/modify.hpp>
#include <gemmi/polyheur.hpp>
#include <gemmi/to_cif.hpp>
#include <gemmi/to_mmcif.hpp>
#include <gemmi/to_pdb.hpp>
#include <sstream>

#include "core/error.hpp"
#include "mol/structure_file.hpp"

namespace stemloop::mol {
namespace {

bool fits_pdb_columns(const gemmi::Model& model) {
  const auto fits = [](double coordinate) {
    return coordinate > -999.999 && coordinate < 9999.999;
  };
  int atoms = 0;
  for (const gemmi::const_CRA site : model.all()) {
    const gemmi::Position& position = site.atom->pos;
    const int number = site.residue->seqid.num.value;
    if (++atoms > 99999 || site.chain->name.size() > 1 || site.residue->name.size() > 3 ||
        site.atom->name.size() > 4 || number < -999 || number > 9999 || !fits(position.x) ||
        !fits(position.y) || !fits(position.z)) {
      return false;
    }
  }
  return true;
}

}  // namespace

std::string moved_structure(const StructureFile& file, const RigidMotion& motion,
                            CoordinateFormat format) {
  gemmi::Structure parsed;
  Structure summary;
  parse_first_model(file, Detail::kFull, parsed, summary);

  // The crystal's cell and symmetry do not hold in the new frame, so only atoms are kept.
  gemmi::Structure moved;
  moved.name = "superposed";
  moved.models = std::move(parsed.models);
  moved.entities = std::move(parsed.entities);
  gemmi::Transform transform;
  for (int row = 0; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      transform.mat[row][column] = motion.rotation[3 * row + column];
    }
    transform.vec.at(row) = motion.translation[row];
  }
  gemmi::transform_pos_and_adp(moved, transform);
  gemmi::setup_entities(moved);

  std::ostringstream text;
  if (format == CoordinateFormat::kMmcif) {
    gemmi::MmcifOutputGroups groups(true);
    groups.cell = groups.symmetry = false;
    groups.group_pdb = groups.auth_all = true;
    gemmi::cif::write_cif_to_stream(text, gemmi::make_mmcif_document(moved, groups),
                                    gemmi::cif::Style::Pdbx);
    return text.str();
  }
  if (!fits_pdb_columns(moved.models.front())) {
    throw InputError(file.name, "a name, number or coordinate overflows PDB's columns; ",
                     "write the moved structure to a .cif file");
  }
  gemmi::PdbWriteOptions options;
  options.cryst1_record = false;
  gemmi::write_pdb(moved, text, options);
  return text.str();
}

}  // namespace stemloop::mol
