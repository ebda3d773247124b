#include "pipeline/feature_index.hpp"

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"
#include "core/log.hpp"

namespace stemloop::pipeline {

namespace fs = std::filesystem;

std::string FeatureFile::value(const std::string& key) const {
  const auto entry = metadata.find(key);
  return entry == metadata.end() ? "" : entry->second;
}

FeatureIndex::FeatureIndex(const std::vector<std::string>& places, const std::string& extension) {
  for (const std::string& path : list_features(places, extension)) {
    try {
      add(path);
    } catch (const InputError& error) {
      // Its target is unknown, and the other targets should not suffer.
      log::warn(error.what());
      any_unreadable_ = true;
    }
  }
}

void FeatureIndex::add(const std::string& path) {
  const io::Safetensors file(path);
  by_sequence_.emplace(file.value("sequence"), files_.size());
  by_name_.emplace(fs::path(path).stem(), files_.size());
  files_.push_back({path, file.metadata()});
}

std::vector<FeatureFile> FeatureIndex::for_sequence(const std::string& sequence) const {
  std::vector<FeatureFile> found;
  for (auto [entry, end] = by_sequence_.equal_range(sequence); entry != end; ++entry) {
    found.push_back(files_[entry->second]);
  }
  return found;
}

const FeatureFile* FeatureIndex::named(const std::string& name) const {
  const auto entry = by_name_.find(name);
  return entry == by_name_.end() ? nullptr : &files_[entry->second];
}

bool FeatureIndex::has(const std::string& key, const std::string& value) const {
  return any_unreadable_ ||
         std::ranges::any_of(files_, [&](const auto& file) { return file.value(key) == value; });
}

std::vector<std::string> list_features(const std::vector<std::string>& places,
                                       const std::string& extension) {
  std::vector<std::string> paths;
  for (const std::string& place : places) {
    if (!fs::is_directory(place)) {
      paths.push_back(place);
      continue;
    }
    for (const fs::directory_entry& entry : fs::directory_iterator(place)) {
      if (!entry.path().filename().string().starts_with('.')) paths.push_back(entry.path());
    }
  }
  std::erase_if(paths, [&](const std::string& path) { return !path.ends_with(extension); });
  std::ranges::sort(paths);
  return paths;
}

}  // namespace stemloop::pipeline
