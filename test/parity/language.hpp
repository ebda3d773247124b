#pragma once

#include <string>

#include "io/safetensors.hpp"
#include "parity/report.hpp"

namespace stemloop::parity {

// Compares every CASE.FIELD tensor that is a target. The cases are the records of the FASTA file,
// and "masked": the first record with four tokens masked.
void check_language_fixture(const io::Safetensors& model, const io::Safetensors& fixture,
                            const std::string& fasta, const ops::Runtime& runtime, Report& report);

}  // namespace stemloop::parity
