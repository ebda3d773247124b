// Small structures for the tests of sets.
#pragma once

#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

namespace stemloop::data {

struct Nucleotide {
  std::string component;
  std::string number;  // With its insertion code or a space.
  int place = 0;       // Neighbouring places are bonded.
};

// PDB records for a straight backbone along x, 6 angstroms to a residue.
inline std::string chain_records(char chain, const std::vector<Nucleotide>& residues) {
  std::ostringstream text;
  text << std::fixed << std::setprecision(3);
  for (const auto& [component, number, place] : residues) {
    for (const auto& [name, offset] :
         {std::pair("P  ", 0.0), {"C4'", 2.0}, {"C3'", 3.0}, {"O3'", 4.4}, {"C1'", 2.5}}) {
      text << "ATOM      1  " << name << ' ' << std::setw(3) << component << ' ' << chain
           << std::setw(5) << number << "   " << std::setw(8) << (6 * place) + offset
           << std::setw(8) << 20.0 * (chain - 'A') << "   0.000  1.00  0.00           " << name[0]
           << '\n';
    }
  }
  return text.str() + "TER\n";
}

// One unbroken chain; a dot is a residue without coordinates.
inline std::string strand_records(const std::string& letters, char chain = 'A') {
  std::vector<Nucleotide> residues;
  for (int place = 0; place < std::ssize(letters); ++place) {
    if (letters[place] == '.') continue;
    residues.push_back({{letters[place]}, std::to_string(place + 1) + " ", place});
  }
  return chain_records(chain, residues);
}

}  // namespace stemloop::data
