#pragma once

#include <string>
#include <vector>

#include "io/safetensors.hpp"
#include "report.hpp"

namespace stemloop::parity {

struct StructureCase {
  std::string input;
  std::vector<std::string> component_files;
  std::string labels;  // A structure file, for a training fixture; else its stored labels are used.
};

// Runs a structure model from the input file onwards, with the fixture's random draws, and compares
// every tensor of the fixture. One that we do not compute is a miss.
void check_structure_fixture(const io::Safetensors& model, const io::Safetensors& fixture,
                             const StructureCase& source, const ops::Runtime& runtime,
                             Report& report);

}  // namespace stemloop::parity
