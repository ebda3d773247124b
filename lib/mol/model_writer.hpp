// One predicted structure as the text of a file. pLDDT is written on 0-100.
#pragma once

#include <string>

#include "mol/complex.hpp"
#include "mol/prediction.hpp"

namespace stemloop::mol {

// Where a structure came from. Any text is safe here.
struct Provenance {
  std::string target;          // The job's name.
  std::string version;         // Of Stemloop.
  std::string model;           // The structure model's name.
  std::string language_model;  // Empty if none was used.
  std::string settings;        // Such as "seed 101, 10 cycles, 200 steps".
  int rank = 1;
};

std::string model_cif(const Complex& complex, const Sample& sample, const Provenance& provenance);

// Throws, with the remedy, if PDB's fixed columns cannot hold this complex. Call it before
// predicting; model_pdb() can then fail only on a coordinate that is too large.
void require_pdb_fits(const Complex& complex);

std::string model_pdb(const Complex& complex, const Sample& sample, const Provenance& provenance);

}  // namespace stemloop::mol
