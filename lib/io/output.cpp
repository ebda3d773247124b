#include "io/output.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <filesystem>
#include <random>
#include <utility>

#include "core/error.hpp"
#include "core/hash.hpp"

namespace stemloop::io {

namespace fs = std::filesystem;

namespace {

uint64_t random_number() {
  std::random_device entropy;
  return std::uniform_int_distribution<uint64_t>()(entropy);
}

}  // namespace

struct Output::State {
  std::string name;
  FILE* file = nullptr;
  fs::path destination;
  fs::path temporary;  // Empty for a stream, which is written in place.
  size_t bytes_written = 0;

  ~State() {
    if (file != nullptr && file != stdout) std::fclose(file);
    if (!temporary.empty()) unlink(temporary.c_str());
  }

  void check(bool succeeded) const {
    if (!succeeded) throw InputError(name, "cannot write: ", system_reason());
  }

  // Asks the file system as little as it can: on a cluster each question goes to a server.
  void open_temporary(bool is_link) {
    std::error_code error;
    destination = fs::absolute(name);
    // Through a link, so that the rename replaces its target and stays on one file system.
    if (is_link) destination = fs::weakly_canonical(destination, error);
    if (error) throw InputError(name, "cannot follow the link: ", error.message());
    // From a random start, because jobs on different hosts can share a folder and a process id.
    static std::atomic<uint64_t> next_number = random_number();
    const fs::path path =
        destination.parent_path() / cat(".stemloop-", std::hex, next_number++, ".part");
    file = std::fopen(path.c_str(), "wxe");
    if (file == nullptr) {
      fs::create_directories(path.parent_path(), error);
      if (error) throw InputError(name, "cannot create its folder: ", error.message());
      file = std::fopen(path.c_str(), "wxe");
    }
    if (file != nullptr) temporary = path;
  }
};

Output::Output(const std::string& path) : state_(std::make_unique<State>()) {
  if (path.empty()) throw Error("an output file's name is empty");
  state_->name = path == "-" ? "standard output" : path;
  std::error_code ignored;
  fs::file_status status = fs::symlink_status(path, ignored);
  const bool is_link = fs::is_symlink(status);
  if (is_link) status = fs::status(path, ignored);
  if (path == "-" || path == "/dev/stdout") {
    state_->file = stdout;
  } else if (fs::is_directory(status) || path.ends_with('/')) {
    throw InputError(path, "is a folder; give a file name");
  } else if (fs::is_other(status)) {
    state_->file = std::fopen(path.c_str(), "we");  // A pipe or device must not be replaced.
  } else {
    state_->open_temporary(is_link);
  }
  state_->check(state_->file != nullptr);
}

Output::Output(Output&&) noexcept = default;
Output& Output::operator=(Output&&) noexcept = default;
Output::~Output() = default;

void Output::write(std::string_view text) { write(std::as_bytes(std::span(text))); }

void Output::write(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  state_->check(std::fwrite(bytes.data(), 1, bytes.size(), state_->file) == bytes.size());
  state_->bytes_written += bytes.size();
}

void Output::commit() {
  // A checkpoint must outlive a crash of its node. Syncing every small file would slow a batch.
  constexpr size_t kSyncFromBytes = 1 << 20;
  if (!state_->temporary.empty() && state_->bytes_written >= kSyncFromBytes) {
    state_->check(std::fflush(state_->file) == 0 && fdatasync(fileno(state_->file)) == 0);
  }
  commit_unsynced();
}

void Output::commit_unsynced() {
  State& state = *state_;
  state.check(std::fflush(state.file) == 0 && std::ferror(state.file) == 0);
  if (state.temporary.empty()) return;
  state.check(std::fclose(std::exchange(state.file, nullptr)) == 0);
  state.check(std::rename(state.temporary.c_str(), state.destination.c_str()) == 0);
  state.temporary.clear();
}

void write_file(const std::string& path, std::string_view text) {
  Output output(path);
  output.write(text);
  output.commit();
}

std::string safe_file_name(std::string_view name) {
  constexpr size_t kLongest = 120;  // Leaves room for suffixes within a file system's 255 bytes.
  std::string safe(name.substr(0, kLongest));
  for (char& c : safe) {
    const bool alphanumeric =
        (c >= '0' && c <= '9') || (c >= 'A' && c <= 'Z') || (c >= 'a' && c <= 'z');
    if (!alphanumeric && c != '.' && c != '-' && c != '+') c = '_';
  }
  if (safe.empty()) return "unnamed";
  // Neither hidden, nor a parent folder, nor an option.
  if (safe[0] == '.' || safe[0] == '-' || safe[0] == '+') safe[0] = '_';
  if (name.size() > kLongest) safe += cat('_', std::hex, hash64(name));
  return safe;
}

}  // namespace stemloop::io
