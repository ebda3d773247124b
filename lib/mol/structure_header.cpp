#include "mol/structure_header.hpp"

#include <cmath>
#include <gemmi/cifdoc.hpp>
#include <gemmi/model.hpp>
#include <gemmi/numb.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "mol/date.hpp"

namespace stemloop::mol {
namespace {

namespace cif = gemmi::cif;

// From 02-OCT-00. The archive began in 1971.
std::string iso_date(std::string_view date) {
  constexpr std::string_view kMonths = "JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC";
  const size_t place = kMonths.find(upper_case(date.substr(3, 3)));
  if (place == std::string_view::npos) return "";
  const size_t month = (place / 3) + 1;
  return cat(date[7] >= '7' ? "19" : "20", date.substr(7, 2), month < 10 ? "-0" : "-", month, "-",
             date.substr(0, 2));
}

void keep_earliest(const std::string& date, Structure& summary) {
  if (is_date(date) && (summary.release_date.empty() || date < summary.release_date)) {
    summary.release_date = date;
  }
}

void read_dates(cif::Block& block, const std::string& tag, Structure& summary) {
  for (const std::string& value : block.find_values(tag)) {
    keep_earliest(cif::as_string(value), summary);
  }
}

// These files have no _entity table, and some releases misspell the tables of the sequence.
void add_rna3db_entity(const cif::Block& block, gemmi::Structure& parsed) {
  const std::string* letters = block.find_value("_entity_poly.pdbx_seq_one_letter_code_can");
  if (letters == nullptr || parsed.models.empty() || parsed.models[0].chains.size() != 1) return;
  gemmi::Entity entity("1");
  for (const char letter : cif::as_string(*letters)) entity.full_sequence.emplace_back(1, letter);
  for (gemmi::Residue& residue : parsed.models[0].chains[0].residues) {
    residue.entity_type = gemmi::EntityType::Polymer;
    entity.subchains = {residue.subchain};
  }
  parsed.entities = {entity};
}

}  // namespace

void read_pdb_header(std::string_view line, Structure& summary) {
  if (line.starts_with("EXPDTA") && line.size() > 10 && summary.method.empty()) {
    summary.method = trim(line.substr(10, 60));
  }
  // Revision 1 is the release. HEADER's date is that of the deposition.
  if (line.starts_with("REVDAT   1") && line.size() >= 22) {
    keep_earliest(iso_date(line.substr(13, 9)), summary);
  }
}

void read_cif_header(cif::Block& block, bool from_rna3db, gemmi::Structure& parsed,
                     Structure& summary) {
  std::vector<std::string> methods;
  for (const std::string& value : block.find_values("_exptl.method")) {
    methods.push_back(cif::as_string(value));
  }
  summary.method = join(methods, "; ");
  read_dates(block, "_pdbx_audit_revision_history.revision_date", summary);
  read_dates(block, "_database_PDB_rev.date", summary);
  for (const char* tag : {"_em_3d_reconstruction.resolution", "_reflns.d_resolution_high"}) {
    for (const std::string& value : block.find_values(tag)) {
      const double stated = cif::as_number(value, 0);
      if (parsed.resolution == 0 && std::isfinite(stated)) parsed.resolution = stated;
    }
  }
  if (!from_rna3db) return;
  read_dates(block, "_pdbx_database_status.recvd_initial_deposition_date", summary);
  add_rna3db_entity(block, parsed);
}

}  // namespace stemloop::mol
