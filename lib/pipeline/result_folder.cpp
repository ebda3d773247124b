#include "pipeline/result_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <charconv>
#include <vector>

#include "core/error.hpp"
#include "io/output.hpp"

namespace stemloop::pipeline {
namespace {

namespace fs = std::filesystem;

bool is_result(const fs::directory_entry& entry) {
  const std::string name = entry.path().filename();
  int rank = 0;
  std::from_chars(name.data() + (name.rfind('_') + 1), name.data() + name.size(), rank);
  return rank > 0 && !entry.is_directory() &&
         (name == model_file(rank, "cif") || name == model_file(rank, "pdb") ||
          name == summary_file(rank) || name == confidences_file(rank));
}

std::vector<fs::path> results_in(const fs::path& folder) {
  std::vector<fs::path> names;
  if (!fs::is_directory(folder)) return names;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (is_result(entry)) names.push_back(entry.path().filename());
  }
  return names;
}

// File by file, model_1 leaves first and arrives last, so that it still means "complete".
enum class Best : uint8_t { kFirst, kLast };

void move_results(const fs::path& from, const fs::path& to, Best best) {
  std::vector<fs::path> names = results_in(from);
  std::ranges::partition(names, [&](const fs::path& name) {
    return (name.stem() == "model_1") == (best == Best::kFirst);
  });
  fs::create_directories(to);
  for (const fs::path& name : names) fs::rename(from / name, to / name);
}

}  // namespace

std::string model_file(int rank, const std::string& format) {
  return cat("model_", rank, '.', format);
}
std::string summary_file(int rank) { return cat("summary_confidences_", rank, ".json"); }
std::string confidences_file(int rank) { return cat("confidences_", rank, ".json"); }

// A target's name never starts with a dot, so the hidden names are free.
ResultFolder::ResultFolder(const fs::path& output, const std::string& name)
    : lock_(open(output.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)),
      folder_(output / name),
      staged_(output / (".partial-" + name)),
      previous_(output / (".previous-" + name)) {
  // Some cluster file systems have no locks. Only runs with a target in common need one.
  flock(lock_.number(), LOCK_EX);
  fs::remove_all(staged_);  // Left by a run that was killed.
}

ResultFolder::~ResultFolder() {
  std::error_code ignored;
  fs::remove_all(staged_, ignored);
}

void ResultFolder::stage(const std::string& file, std::string_view text) const {
  io::write_file(staged_ / file, text);
}

void ResultFolder::publish() const {
  set_aside();
  if (fs::exists(folder_)) {
    move_results(staged_, folder_, Best::kLast);
  } else {
    fs::rename(staged_, folder_);
  }
  fs::remove_all(previous_);
}

std::optional<fs::path> ResultFolder::set_aside() const {
  if (results_in(folder_).empty()) return std::nullopt;
  fs::remove_all(previous_);
  if (!fs::is_symlink(folder_) &&
      std::all_of(fs::directory_iterator(folder_), fs::directory_iterator(), is_result)) {
    fs::rename(folder_, previous_);
  } else {
    move_results(folder_, previous_, Best::kFirst);
  }
  return previous_;
}

}  // namespace stemloop::pipeline
