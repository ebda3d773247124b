// Chemical components by their wwPDB code.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mol/component.hpp"

namespace stemloop::mol {

// Looks in the user's files, in their order, then in the built-in share/components.cif, then in
// wwPDB's whole dictionary if `make weights` has installed it. Entries are parsed on first use.
// Copies are cheap, and look-ups are safe from any thread.
class Dictionary {
 public:
  explicit Dictionary(const std::vector<std::string>& user_component_files = {});

  // A dictionary that looks first in this CIF text, such as a job's userCCD. `source` names the
  // text in messages.
  [[nodiscard]] Dictionary with_components(const std::string& cif_text,
                                           const std::string& source) const;

  // Null if no source has the code. The entry lives as long as this dictionary.
  [[nodiscard]] const Component* find(const std::string& code) const;

  // As find(), but an unknown code is an InputError, with the remedy, about the file that wants it.
  [[nodiscard]] const Component& at(const std::string& code, const std::string& wanted_by) const;

 private:
  class Source;
  std::vector<std::shared_ptr<Source>> sources_;
};

}  // namespace stemloop::mol
