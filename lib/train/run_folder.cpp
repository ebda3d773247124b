#include "train/run_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

#include "core/error.hpp"
#include "train/trainer.hpp"

namespace stemloop::train {

namespace fs = std::filesystem;

void check_folder(const std::string& folder) {
  if (folder.empty() || folder == "-") throw UsageError("-o must name a folder");
  std::error_code failure;
  fs::create_directories(folder, failure);
  if (failure) {
    throw InputError(folder, "cannot be the run folder (", failure.message(),
                     "); choose another -o");
  }
}

FolderLock::FolderLock(const fs::path& folder)
    : file_(open((folder / ".lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (file_.number() < 0) throw InputError(folder, "cannot write: ", system_reason());
  // Some cluster file systems have no locks, which is no reason not to train.
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw InputError(folder, "another job is training here; wait for it, or choose another -o");
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (name.starts_with(".stemloop-") && name.ends_with(".part")) fs::remove(entry);
  }
}

}  // namespace stemloop::train
