#include <gemmi/model.hpp>
#include <gemmi/to_pdb.hpp>

#include "core/error.hpp"
#include "mol/model_layout.hpp"
#include "mol/model_writer.hpp"

namespace stemloop::mol {
namespace {

template <typename... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  throw Error("PDB's fixed columns cannot hold ", parts..., "; write mmCIF instead");
}

gemmi::Residue make_residue(const Complex& complex, const Sample& sample, const Residue& residue) {
  const Chain& chain = complex.chains[residue.chain];
  gemmi::Residue written;
  written.name = residue.component;
  written.seqid = gemmi::SeqId(residue.number, ' ');
  written.subchain = chain.id;
  written.het_flag = residue.standard ? 'A' : 'H';
  written.entity_type = chain.molecule == seq::Molecule::kLigand ? gemmi::EntityType::NonPolymer
                                                                 : gemmi::EntityType::Polymer;
  for (int index = residue.first_atom; index < residue.first_atom + residue.atom_count; ++index) {
    const Point& position = sample.positions[index];
    for (const float coordinate : position) {
      if (coordinate <= -999.999F || coordinate >= 9999.999F) refuse("the coordinate ", coordinate);
    }
    gemmi::Atom& atom = written.atoms.emplace_back();
    atom.name = complex.atoms[index].name;
    atom.element = gemmi::Element(complex.atoms[index].element);
    atom.pos = gemmi::Position(position[0], position[1], position[2]);
    atom.b_iso = 100 * sample.atom_plddt[index];
  }
  return written;
}

gemmi::AtomAddress address_of(const Complex& complex, int atom) {
  const Residue& residue = residue_of_atom(complex, atom);
  return {complex.chains[residue.chain].id, gemmi::SeqId(residue.number, ' '), residue.component,
          complex.atoms[atom].name};
}

}  // namespace

void require_pdb_fits(const Complex& complex) {
  // Each chain's TER record takes a serial number too.
  if (complex.atoms.size() + complex.chains.size() > 99999) refuse(complex.atoms.size(), " atoms");
  for (const Chain& chain : complex.chains) {
    if (chain.id.size() != 1 || plain_line(chain.id) != chain.id) refuse("the chain id ", chain.id);
  }
  for (const Residue& residue : complex.residues) {
    if (residue.component.size() > 3) refuse("the component code ", residue.component);
    if (residue.number > 9999) refuse("residue number ", residue.number);
  }
}

std::string model_pdb(const Complex& complex, const Sample& sample, const Provenance& provenance) {
  require_pdb_fits(complex);
  gemmi::Structure structure;
  structure.info["_struct.title"] = plain_line(cat(provenance.target, ", rank ", provenance.rank));
  const std::string remark = cat("Predicted by Stemloop ", plain_line(provenance.version), "; ",
                                 describe_method(provenance), "; B-factors are pLDDT");
  constexpr size_t kRemarkWidth = 69;
  for (size_t start = 0; start < remark.size(); start += kRemarkWidth) {
    structure.raw_remarks.push_back("REMARK 220 " + remark.substr(start, kRemarkWidth));
  }

  gemmi::Model& model = structure.models.emplace_back(1);
  for (const std::span<const Residue> residues : residues_by_chain(complex)) {
    const Chain& chain = complex.chains[residues.front().chain];
    gemmi::Chain& written = model.chains.emplace_back(chain.id);
    gemmi::Entity& entity = structure.entities.emplace_back(chain.id);
    for (const Residue& residue : residues) {
      written.residues.push_back(make_residue(complex, sample, residue));
      entity.full_sequence.push_back(residue.component);
    }
    entity.subchains = {chain.id};
    entity.entity_type = written.residues.front().entity_type;
  }
  for (const auto& [first, second] : complex.declared_bonds) {
    gemmi::Connection& link = structure.connections.emplace_back();
    link.type = gemmi::Connection::Covale;
    link.asu = gemmi::Asu::Same;
    link.partner1 = address_of(complex, first);
    link.partner2 = address_of(complex, second);
  }
  gemmi::PdbWriteOptions options;
  options.cryst1_record = false;
  return gemmi::make_pdb_string(structure, options);
}

}  // namespace stemloop::mol
