// An entry's chains as a set stores them: what was observed, before a model's atoms are laid over
// it.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "data/example.hpp"
#include "data/packing.hpp"
#include "mol/structure.hpp"

namespace stemloop::data {

struct RecordResidue {
  int position = 0;  // In the chain's sequence, from 1.
  std::string component;
  std::vector<mol::StructureAtom> atoms;
};

struct RecordChain {
  std::string id;
  seq::Molecule molecule = seq::Molecule::kRna;
  std::string sequence;
  bool stated = false;                  // See Numbering.
  std::vector<RecordResidue> residues;  // Those with coordinates, ascending.
};

using Record = std::vector<RecordChain>;

// A modified residue that the dictionary does not describe becomes its parent, and is counted by
// its code in `replaced`.
RecordChain record_chain(const mol::StructureChain& chain, const mol::Dictionary& dictionary,
                         std::map<std::string, int>& replaced);

// A stated sequence is used whole, its unobserved residues unresolved; without one, a backbone
// break leaves a gap in the residue numbers. `path` is for messages.
Example build_example(const Record& record, const mol::Dictionary& dictionary, int generation,
                      const std::string& path);

// Coordinates keep PDB's three decimals. Elements are left out: the dictionary has them.
std::string pack_record(const Record& record);
Record unpack_record(Unpacker in);

}  // namespace stemloop::data
