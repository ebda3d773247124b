#include "cli/recipe.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <sstream>

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "cli/value.hpp"
#include "core/error.hpp"
#include "core/suggest.hpp"
#include "core/text.hpp"
#include "io/input.hpp"
#include "io/locations.hpp"

namespace stemloop::cli {
namespace {

namespace fs = std::filesystem;
namespace po = boost::program_options;

constexpr int kFormatVersion = 1;
constexpr int kDeepestBase = 16;

void set_value(const std::string& key, const std::string& text,
               const std::vector<Setting>& settings) {
  const auto setting = std::ranges::find(settings, key, &Setting::key);
  if (setting == settings.end()) {
    std::vector<std::string> keys;
    for (const Setting& known : settings) {
      // The right name in the wrong section is no near spelling.
      if (known.key.ends_with("." + key.substr(key.rfind('.') + 1))) {
        throw UsageError("unknown key '", key, "'", did_you_mean(known.key, {known.key}));
      }
      keys.push_back(known.key);
    }
    throw UsageError("unknown key '", key, "'", did_you_mean(key, keys));
  }
  try {
    parse_value(text, setting->destination);
  } catch (const UsageError& error) {
    throw UsageError(key, ": ", error.what());
  }
}

// A bare name is a bundled recipe; a path is relative to `folder`.
fs::path find_recipe(const std::string& family, const std::string& recipe, const fs::path& folder) {
  const fs::path bundled = io::share_folder() / "recipes" / family;
  if (recipe == "-") return recipe;
  if (recipe.find('/') != std::string::npos || recipe.ends_with(".ini")) return folder / recipe;
  if (fs::exists(bundled / (recipe + ".ini"))) return bundled / (recipe + ".ini");
  if (fs::is_regular_file(folder / recipe)) return folder / recipe;
  std::vector<std::string> names;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(bundled, ignored)) {
    if (entry.path().extension() == ".ini") names.push_back(entry.path().stem());
  }
  std::ranges::sort(names);
  throw UsageError("no recipe '", recipe, "'; give an INI file or one of: ", join(names));
}

std::string unquoted(const std::string& text) {
  const bool quoted =
      text.size() > 1 && text.front() == text.back() && (text[0] == '"' || text[0] == '\'');
  return quoted ? text.substr(1, text.size() - 2) : text;
}

std::map<std::string, std::string> read_entries(const fs::path& path) {
  io::Input input(path);
  std::stringstream text;
  for (std::string_view line; input.read_line(line);) {
    if (!trim(line).starts_with(';')) text << line << '\n';  // Boost knows only # comments.
  }
  std::map<std::string, std::string> entries;
  try {
    const po::options_description any_key;
    for (const po::option& entry : po::parse_config_file(text, any_key, true).options) {
      if (!entries.emplace(entry.string_key, unquoted(entry.value.at(0))).second) {
        throw InputError(input.name(), "'", entry.string_key, "' is set twice; keep one");
      }
    }
  } catch (const po::error& error) {
    throw InputError(input.name(), error.what(), "; expected [section] or key = value");
  }
  if (entries.empty()) throw InputError(input.name(), "is empty; expected key = value lines");
  return entries;
}

void apply_file(const std::string& family, const fs::path& path,
                const std::vector<Setting>& settings, int depth) {
  if (depth > kDeepestBase) {
    throw InputError(path, "'base' leads through more than ", kDeepestBase,
                     " recipes; remove the cycle");
  }
  std::map<std::string, std::string> entries = read_entries(path);
  if (const auto version = entries.extract("format_version");
      version && version.mapped() != std::to_string(kFormatVersion)) {
    throw InputError(path, "has format version ", version.mapped(), ", but this release reads ",
                     kFormatVersion);
  }
  try {
    if (const auto base = entries.extract("base")) {
      apply_file(family, find_recipe(family, base.mapped(), path.parent_path()), settings,
                 depth + 1);
    }
    for (const auto& [key, text] : entries) set_value(key, text, settings);
  } catch (const UsageError& error) {
    throw InputError(path, error.what());
  }
}

}  // namespace

void apply_recipe(const std::string& family, const std::string& recipe,
                  const std::vector<std::string>& overrides, const std::vector<Setting>& settings) {
  if (!recipe.empty()) apply_file(family, find_recipe(family, recipe, {}), settings, 0);
  for (const std::string_view entry : overrides) {
    const size_t equals = entry.find('=');
    if (equals == std::string::npos)
      throw UsageError("expected section.key=value, found '", entry, "'");
    set_value(std::string(trim(entry.substr(0, equals))),
              std::string(trim(entry.substr(equals + 1))), settings);
  }
}

std::string format_recipe(const std::vector<Setting>& settings) {
  // Keys outside any section sort first, as INI needs.
  std::map<std::string, std::string> sections{{"", cat("format_version = ", kFormatVersion, '\n')}};
  for (const auto& [key, source] : settings) {
    const size_t dot = key.find('.');
    const std::string section = dot == std::string::npos ? "" : key.substr(0, dot);
    sections[section] += cat(trim(cat(key.substr(dot + 1), " = ", format_value(source))), '\n');
  }
  std::string text;
  for (const auto& [section, lines] : sections) {
    text += section.empty() ? lines : cat("\n[", section, "]\n", lines);
  }
  return text;
}

}  // namespace stemloop::cli
