#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "io/descriptor.hpp"

namespace stemloop::pipeline {

std::string model_file(int rank, const std::string& format);  // model_1.cif
std::string summary_file(int rank);
std::string confidences_file(int rank);

// OUT/NAME, which holds the complete results of one run or none. Files that are not named like
// results are the user's, and stay where they are. Runs that share OUT take turns here.
class ResultFolder {
 public:
  ResultFolder(const std::filesystem::path& output, const std::string& name);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;
  ~ResultFolder();

  void stage(const std::string& file, std::string_view text) const;
  // Replaces any earlier results with the staged ones.
  void publish() const;
  // Moves any earlier results out of sight, and returns where to. publish() discards them.
  std::optional<std::filesystem::path> set_aside() const;  // NOLINT(modernize-use-nodiscard)

 private:
  io::Descriptor lock_;
  std::filesystem::path folder_, staged_, previous_;
};

}  // namespace stemloop::pipeline
