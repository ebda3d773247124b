#include "data/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "core/error.hpp"

namespace stemloop::data {
namespace {

// Not O_TMPFILE, which network file systems lack.
int open_nameless(const std::filesystem::path& folder) {
  std::string path = folder / ".stemloop-XXXXXX";
  const int number = mkostemp(path.data(), O_CLOEXEC);
  if (number < 0) throw InputError(folder, "cannot write: ", system_reason());
  unlink(path.c_str());
  return number;
}

}  // namespace

Spool::Spool(const std::filesystem::path& folder) : folder_(folder), file_(open_nameless(folder)) {}

Extent Spool::append(std::string_view bytes) {
  const std::scoped_lock lock(mutex_);
  const Extent extent{size_, bytes.size()};
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(size_));
    if (count < 0) throw Error(folder_, ": cannot write: ", system_reason());
    bytes.remove_prefix(count);
    size_ += count;
  }
  return extent;
}

std::string Spool::read(const Extent& extent) const {
  std::string bytes(extent.size, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pread(file_.number(), &bytes[done], bytes.size() - done,
                                static_cast<off_t>(extent.offset + done));
    if (count <= 0) throw Error(folder_, ": cannot read a temporary file: ", system_reason());
    done += count;
  }
  return bytes;
}

io::MappedFile Spool::map() const { return io::MappedFile(cat("/proc/self/fd/", file_.number())); }

}  // namespace stemloop::data
