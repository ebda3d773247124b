// The files of a set's folder. See stemloop-set(5).
#pragma once

#include <filesystem>

#include "data/collection.hpp"

namespace stemloop::data {

// Creates the folder, and removes it again if nothing comes to be written. Refuses one in which
// files that are not a set's would be replaced.
class SetFolder {
 public:
  explicit SetFolder(const std::string& path);
  SetFolder(const SetFolder&) = delete;
  SetFolder& operator=(const SetFolder&) = delete;
  ~SetFolder();

  // Replaces any earlier set. The file that training reads appears last. With `targets`, every
  // entry must be a single chain.
  void write(const Collection& collection, const Spool& spool, const mol::Dictionary& dictionary,
             bool targets) const;

 private:
  std::filesystem::path path_;
  bool created_ = false;
};

}  // namespace stemloop::data
