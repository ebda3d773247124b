// Variants of the example structure, made by editing its PDB columns.
#pragma once

#include <array>
#include <cstdio>
#include <functional>
#include <sstream>
#include <string>

#include "support/files.hpp"

namespace stemloop::test {

inline std::string example_path() { return source_path("examples/s2m_1xjr.pdb"); }

// One ATOM line.
struct PdbAtom {
  std::string record, name, component;
  char altloc = ' ', chain = 'A';
  int number = 0;
  char insertion = ' ';
  double x = 0, y = 0, z = 0, occupancy = 1;
  bool keep = true;

  [[nodiscard]] std::string line() const {
    std::array<char, 100> text{};
    std::snprintf(text.data(), text.size(), "%-6s99999  %-3s%c%3s %c%4d%c   %8.3f%8.3f%8.3f%6.2f\n",
                  record.c_str(), name.c_str(), altloc, component.c_str(), chain, number, insertion,
                  x, y, z, occupancy);
    return text.data();
  }
};

using AtomEdit = std::function<void(PdbAtom&)>;

// The atoms of the 46-nt example, numbered from 1, each after `edit`.
inline std::string edited_example(const AtomEdit& edit = [](PdbAtom&) {}) {
  std::istringstream lines(read_file(example_path()));
  std::string text;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("ATOM")) continue;
    PdbAtom atom;
    int serial = 0;
    std::istringstream(line) >> atom.record >> serial >> atom.name >> atom.component >>
        atom.chain >> atom.number >> atom.x >> atom.y >> atom.z;
    edit(atom);
    if (atom.keep) text += atom.line();
  }
  return text;
}

// A smooth, large distortion, for a model that is neither perfect nor hopeless.
inline void bend(PdbAtom& atom) {
  atom.x += 0.01 * (atom.number - 20) * (atom.number - 20);
  atom.y += 0.15 * atom.number;
}

}  // namespace stemloop::test
