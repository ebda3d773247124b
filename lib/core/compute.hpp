#pragma once

#include <string>

namespace stemloop {

enum class Precision { kAuto, kFp32, kBf16 };

// Where and how a network runs, as the user asked; ops::Runtime resolves "auto".
struct ComputeOptions {
  std::string device = "auto";  // auto, cpu, cuda or cuda:N
  Precision precision = Precision::kAuto;
  int threads = 0;  // 0: available_cpus()
};

}  // namespace stemloop
