// A job expanded into chains, residues, tokens and atoms (AF3 section 2.6). Indices start at 0.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "seq/job.hpp"

namespace stemloop::mol {

using Point = std::array<float, 3>;  // Angstroms.

struct Chain {
  std::string id;
  seq::Molecule molecule = seq::Molecule::kRna;
  int entity = 0;
  int copy = 0;          // Among the chains of its entity.
  std::string sequence;  // The whole chain, even in a crop; parent letters where modified.
};

struct Residue {
  std::string component;
  int chain = 0;
  int number = 1;  // Position in its chain, from 1.
  uint8_t type = 0;
  bool standard = true;  // One token; otherwise one per atom.
  int first_atom = 0, atom_count = 0;
  // Other atom orders that describe the same molecule, as offsets from first_atom. Atoms bonded to
  // another residue stay in place.
  std::vector<std::vector<int>> symmetries;
};

struct Token {
  int residue = 0;
  int first_atom = 0, atom_count = 0;
  int centre_atom = 0;     // C1' or CA
  int distogram_atom = 0;  // C4 of purines, C2 of pyrimidines, CB
  std::array<int, 3> frame{-1, -1, -1};
  bool has_frame = false;
};

struct Atom {
  std::string name;
  int element = 0;  // Atomic number.
  int charge = 0;
  int token = 0;
  int slot = 0;       // Position in the full standard residue; 0 in one-atom tokens.
  Point reference{};  // In the component's conformer, centred on the atoms that the residue keeps.
  bool has_reference = true;
};

using IndexPair = std::array<int, 2>;

struct Complex {
  std::vector<Chain> chains;
  std::vector<Residue> residues;
  std::vector<Token> tokens;
  std::vector<Atom> atoms;
  std::vector<IndexPair> token_bonds;           // Each once, as the network sees them.
  std::vector<IndexPair> ligand_polymer_bonds;  // Atoms, each pair once.
  std::vector<IndexPair> declared_bonds;        // Atoms: the job's covalent bonds.
};

// An index in Complex::atoms; -1 if the residue has no such atom.
int find_atom(const Complex& complex, const Residue& residue, std::string_view name);

float distance(const Point& first, const Point& second);

// Gives each one-atom token the frame of its two nearest atoms in `conformers`, [atoms] (AF3
// section 4.3.2). build_complex() does this with Atom::reference. Protenix does it after its random
// moves, whose rounding decides between equally near atoms such as a carboxylate's oxygens; to
// repeat its choice, pass its ref_pos.
void choose_frames(Complex& complex, std::span<const Point> conformers);

class Dictionary;

// `generation` is the model's: the two differ in which bonds reach token_bonds.
Complex build_complex(const seq::Job& job, const Dictionary& dictionary, int generation);

}  // namespace stemloop::mol
