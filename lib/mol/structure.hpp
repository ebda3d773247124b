// Coordinates as read from a PDB or mmCIF file: the first model, one conformer, heavy atoms.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mol/complex.hpp"
#include "seq/job.hpp"

namespace stemloop::mol {

struct StructureAtom {
  std::string name;  // As in today's dictionary: C1' for C1*, OP1 for O1P.
  int element = 0;   // Atomic number.
  Point position{};
};

struct StructureResidue {
  std::string component;  // As in today's dictionary: A for RA, ADE or A5; DT for THY.
  int number = 0;         // The author's; may be zero or negative.
  char insertion = ' ';
  seq::Molecule molecule = seq::Molecule::kLigand;
  char parent = 'N';      // Letter of the unmodified residue; unknown is N, or X in a protein.
  bool modified = false;  // Anything but the 4 + 4 + 20 standard residues.
  int position = 0;       // In the chain's full sequence, from 1; 0 if there is none.
  std::vector<StructureAtom> atoms;

  [[nodiscard]] const StructureAtom* find(std::string_view atom_name) const;  // Null if absent.
};

struct StructureChain {
  std::string id;                                // The author's (auth_asym_id); may be empty.
  std::string label_id;                          // label_asym_id; empty in a PDB file.
  seq::Molecule molecule = seq::Molecule::kRna;  // That of most residues; RNA on a tie.
  std::vector<StructureResidue> residues;        // Those with coordinates, in file order.
  // Parent letters of SEQRES or _entity_poly_seq, unobserved residues included. Empty if the file
  // has none, or one that disagrees with the coordinates; otherwise every residue has a position.
  std::string full_sequence;

  [[nodiscard]] std::string observed_sequence() const;  // Parent letters of `residues`.
};

struct StructureLigand {
  std::string chain_id;  // The author's.
  StructureResidue residue;
};

struct Structure {
  std::vector<StructureChain> chains;    // Polymers, in file order.
  std::vector<StructureLigand> ligands;  // Ions included, water not.
  int waters = 0;
  int models = 1;                     // In the file.
  std::optional<double> resolution;   // Angstroms.
  std::string release_date;           // Of the first release, YYYY-MM-DD; empty if not stated.
  std::string method;                 // Such as X-RAY DIFFRACTION; empty if not stated.
  std::vector<std::string> warnings;  // What was wrong but harmless, for the caller to report.
};

// kTrace may leave out the header's facts, the full sequences and every atom but C1', P, O3', N, CA
// and C, which makes reading several times faster.
enum class Detail { kFull, kTrace };

// PDB or mmCIF, told apart by content; plain or compressed; "-" is standard input. Of a residue's
// alternate locations, the one with the highest mean occupancy is kept, the first on a tie.
// Throws InputError for a file that is empty, malformed or without atoms. Safe from any thread.
Structure read_structure(const std::string& path, Detail detail = Detail::kFull);

struct StructureFile;
Structure read_structure(const StructureFile& file, Detail detail);

// Whether a phosphodiester or peptide bond joins the two; empty if either lacks its atom.
std::optional<bool> linked(const StructureResidue& first, const StructureResidue& second);

}  // namespace stemloop::mol
