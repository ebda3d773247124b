#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include <gtest/gtest.h>

namespace stemloop::test {

// A fresh folder, removed with all that it holds.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(const std::string& name = "") const { return folder_ / name; }
  // Both create any parent folders and return the file's path.
  std::string write(const std::string& name, std::string_view bytes) const;
  std::string write_gzip(const std::string& name, std::string_view bytes) const;

 private:
  std::filesystem::path folder_;
};

std::string read_file(const std::string& path);  // The bytes as they are.

std::string source_path(const std::string& relative);  // In the repository.
std::string shared_path(const std::string& relative);  // In $STEMLOOP_SHARED, else ../shared.

}  // namespace stemloop::test

// Reference data is too large for the repository, so a test that needs it is skipped without it.
#define SKIP_WITHOUT_SHARED(relative)                                    \
  if (!std::filesystem::exists(::stemloop::test::shared_path(relative))) \
  GTEST_SKIP() << "needs " << ::stemloop::test::shared_path(relative)
