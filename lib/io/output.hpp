#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace stemloop::io {

// A file that appears only when commit() succeeds, or standard output for "-". Missing parent
// folders are created.
class Output {
 public:
  explicit Output(const std::string& path);
  Output(Output&&) noexcept;
  Output& operator=(Output&&) noexcept;
  ~Output();

  void write(std::string_view text);
  void write(std::span<const std::byte> bytes);
  void commit();
  // Does not wait for the disk, so a crash of the node may damage the file. It is for files that
  // are quick to make again and whose readers check a hash.
  void commit_unsynced();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

void write_file(const std::string& path, std::string_view text);

// A record's name as one safe, non-empty path component.
std::string safe_file_name(std::string_view name);

}  // namespace stemloop::io
