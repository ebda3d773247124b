#include "io/mapped_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include "core/error.hpp"
#include "io/descriptor.hpp"

namespace stemloop::io {

MappedFile::MappedFile(const std::string& path) {
  const Descriptor file = open_for_reading(path);
  struct stat status{};
  if (fstat(file.number(), &status) != 0 || !S_ISREG(status.st_mode)) {
    throw InputError(input_name(path), "this format cannot be read from a pipe; save it to a file");
  }
  const auto size = static_cast<size_t>(status.st_size);
  if (size == 0) return;
  void* start = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (start == MAP_FAILED) {
    throw InputError(input_name(path), "cannot map ", size, " bytes: ", system_reason());
  }
  owner_ = std::shared_ptr<void>(start, [size](void* address) { munmap(address, size); });
  bytes_ = {static_cast<const std::byte*>(start), size};
}

}  // namespace stemloop::io
