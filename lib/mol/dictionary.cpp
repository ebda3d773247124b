#include "mol/dictionary.hpp"

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <utility>

#include "core/error.hpp"
#include "io/input.hpp"
#include "io/locations.hpp"
#include "io/mapped_file.hpp"
#include "mol/component_reader.hpp"

namespace stemloop::mol {
namespace {

constexpr std::string_view kHeader = "\ndata_";

// The first block that starts at or after `from`; empty if there is none.
std::string_view next_block(std::string_view text, size_t from) {
  size_t start = 0;
  if (from > 0 || !text.starts_with(kHeader.substr(1))) {
    start = text.find(kHeader, from > 0 ? from - 1 : 0);
    if (start++ == std::string_view::npos) return {};
  }
  const std::string_view rest = text.substr(start);
  return rest.substr(0, rest.find(kHeader));
}

std::string_view code_of(std::string_view block) {
  block.remove_prefix(kHeader.size() - 1);
  return block.substr(0, block.find_first_of(" \t\r\n"));
}

// wwPDB lists its entries by code, so bisection reads a few pages of the 450 MB. That order is not
// promised, so only a pass over the whole text can show that a code is absent.
std::string_view find_block(std::string_view text, std::string_view code) {
  const auto end_of = [&](std::string_view block) {
    return static_cast<size_t>(block.data() - text.data()) + block.size();
  };
  for (size_t low = 0, high = text.size(); low < high;) {
    const size_t middle = low + ((high - low) / 2);
    const std::string_view block = next_block(text, middle);
    if (block.empty() || code_of(block) > code) {
      high = middle;
    } else if (code_of(block) < code) {
      low = end_of(block);
    } else {
      return block;
    }
  }
  std::string_view block = next_block(text, 0);
  while (!block.empty() && code_of(block) != code) block = next_block(text, end_of(block));
  return block;
}

std::filesystem::path installed_dictionary() { return io::data_folder() / "components.cif"; }

}  // namespace

class Dictionary::Source {
 public:
  // A user's text, parsed at once so that its faults show before any work starts.
  Source(const std::string& cif_text, const std::string& name) {
    for (Component& component : parse_components(cif_text, name)) {
      const std::string code = component.code;
      entries_.try_emplace(code, std::move(component));
    }
  }

  // A file of many entries, of which only those asked for are parsed.
  explicit Source(const std::filesystem::path& path) : path_(path) {}

  const Component* find(const std::string& code) {
    const std::scoped_lock lock(mutex_);
    auto entry = entries_.find(code);
    if (entry == entries_.end()) entry = entries_.emplace(code, load(code)).first;
    const std::optional<Component>& component = entry->second;
    return component ? &*component : nullptr;
  }

 private:
  [[nodiscard]] std::optional<Component> load(const std::string& code) const {
    if (path_.empty()) return std::nullopt;
    const io::MappedFile file(path_);
    const std::string_view block =
        find_block({reinterpret_cast<const char*>(file.bytes().data()), file.bytes().size()}, code);
    if (block.empty()) return std::nullopt;
    return parse_components(block, path_).front();
  }

  std::string path_;
  std::mutex mutex_;
  std::map<std::string, std::optional<Component>> entries_;  // Misses are remembered too.
};

Dictionary::Dictionary(const std::vector<std::string>& user_component_files) {
  for (const std::string& path : user_component_files) {
    sources_.push_back(std::make_shared<Source>(io::read_text(path), path));
  }
  sources_.push_back(std::make_shared<Source>(io::share_folder() / "components.cif"));
  std::error_code unreachable;
  if (std::filesystem::exists(installed_dictionary(), unreachable)) {
    sources_.push_back(std::make_shared<Source>(installed_dictionary()));
  }
}

Dictionary Dictionary::with_components(const std::string& cif_text,
                                       const std::string& source) const {
  Dictionary extended = *this;
  extended.sources_.insert(extended.sources_.begin(), std::make_shared<Source>(cif_text, source));
  return extended;
}

const Component* Dictionary::find(const std::string& code) const {
  for (const std::shared_ptr<Source>& source : sources_) {
    if (const Component* component = source->find(code); component != nullptr) return component;
  }
  return nullptr;
}

const Component& Dictionary::at(const std::string& code, const std::string& wanted_by) const {
  if (const Component* component = find(code); component != nullptr) return *component;
  std::error_code unreachable;
  const bool installed = std::filesystem::exists(installed_dictionary(), unreachable);
  throw InputError(
      wanted_by, "unknown chemical component \"", code, "\"; ",
      installed ? cat("it is not in ", installed_dictionary().string(), ", so check the code")
                : "run `make weights` to install wwPDB's whole dictionary",
      ", or give a component CIF with --components");
}

}  // namespace stemloop::mol
