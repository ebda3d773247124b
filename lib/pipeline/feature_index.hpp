#pragma once

#include <map>
#include <string>
#include <vector>

#include "io/safetensors.hpp"

namespace stemloop::pipeline {

constexpr const char* kEmbeddingExtension = ".emb";

struct FeatureFile {
  std::string path;
  io::Metadata metadata;

  [[nodiscard]] std::string value(const std::string& key) const;  // Empty if absent.
};

// The feature files of one kind, by sequence. Only their headers are read.
class FeatureIndex {
 public:
  // Each place is a folder or a file. An unreadable file is named in a warning.
  FeatureIndex(const std::vector<std::string>& places, const std::string& extension);

  [[nodiscard]] std::vector<FeatureFile> for_sequence(const std::string& sequence) const;
  // The file called NAME.extension, or null. It explains a miss: names never decide a match.
  [[nodiscard]] const FeatureFile* named(const std::string& name) const;
  // Whether any file has this metadata entry, or was unreadable and so might have.
  [[nodiscard]] bool has(const std::string& key, const std::string& value) const;

 private:
  void add(const std::string& path);

  std::vector<FeatureFile> files_;
  std::multimap<std::string, size_t> by_sequence_;
  std::map<std::string, size_t> by_name_;
  bool any_unreadable_ = false;
};

// The files with this extension in the given folders and among the given files, in name order.
std::vector<std::string> list_features(const std::vector<std::string>& places,
                                       const std::string& extension);

}  // namespace stemloop::pipeline
