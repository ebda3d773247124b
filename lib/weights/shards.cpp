#include "weights/shards.hpp"

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <set>

#include "core/error.hpp"
#include "weights/json_file.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIndexEnding = ".index.json";
constexpr int kDigits = 5;
constexpr std::string_view kShardPattern = "-#####-of-#####";

// Of a file named as in pytorch_model-00001-of-00002.bin; otherwise 0.
int count_shards(const fs::path& file) {
  const std::string stem = file.stem();
  if (stem.size() < kShardPattern.size()) return 0;
  std::string ending = stem.substr(stem.size() - kShardPattern.size());
  std::ranges::replace_if(ending, [](char letter) { return letter >= '0' && letter <= '9'; }, '#');
  const std::string count = stem.substr(stem.size() - kDigits);
  return ending == kShardPattern && stem.find('#') == std::string::npos ? std::stoi(count) : 0;
}

// The stem that a checkpoint's shards share.
std::string common_stem(const fs::path& file) {
  const std::string stem = file.stem();
  return stem.substr(0, stem.size() - (count_shards(file) > 0 ? kShardPattern.size() : 0));
}

fs::path sibling_shard(const fs::path& file, int number) {
  return file.parent_path() / cat(common_stem(file), "-", std::setfill('0'), std::setw(kDigits),
                                  number, "-of-", std::setw(kDigits), count_shards(file),
                                  file.extension().string());
}

std::set<std::string> indexed_files(const fs::path& index) {
  return read_json_file(index, [&](const nlohmann::json& content) {
    std::set<std::string> files;
    for (const auto& entry : content.at("weight_map")) {
      const fs::path name = entry.get<std::string>();
      if (name != name.filename()) {
        throw InputError(index, "names ", printable(name.string()),
                         ", but shards must lie beside it");
      }
      files.insert(index.parent_path() / name);
    }
    return files;
  });
}

// Hugging Face's own names come first, since its folders hold other pickles too.
fs::path choose_in_folder(const fs::path& folder) {
  std::set<fs::path> found;
  std::set<fs::path> indexes;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const fs::path& file = entry.path();
    const std::string name = file.filename();
    if (name.starts_with('.')) continue;
    if (name.ends_with(kIndexEnding)) indexes.insert(file);
    if (std::set<fs::path>{".safetensors", ".bin", ".pt", ".pth"}.contains(file.extension())) {
      found.insert(count_shards(file) > 0 ? sibling_shard(file, 1) : file);
    }
  }
  for (const char* extension : {".safetensors", ".bin"}) {
    for (const fs::path& file : found) {
      const std::string stem = common_stem(file);
      if (file.extension() == extension && (stem == "model" || stem == "pytorch_model"))
        return file;
    }
  }
  if (indexes.size() == 1) return *indexes.begin();
  if (found.size() == 1) return *found.begin();
  if (found.empty()) throw InputError(folder, "holds no .safetensors, .bin, .pt or .pth file");
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const fs::path& file : found) names.push_back(file.filename());
  throw InputError(folder, "holds several checkpoints; name one of ", listed(names));
}

}  // namespace

std::vector<std::string> checkpoint_files(const std::string& path) {
  const fs::path file = fs::is_directory(path) ? choose_in_folder(path) : fs::path(path);
  std::set<std::string> files;
  if (file.string().ends_with(kIndexEnding)) {
    files = indexed_files(file);
  } else if (count_shards(file) > 0) {
    for (int i = 1; i <= count_shards(file); ++i) files.insert(sibling_shard(file, i));
  } else {
    return {file};
  }
  for (const std::string& shard : files) {
    if (!fs::exists(shard)) throw InputError(shard, "this shard is missing; download it too");
  }
  return {files.begin(), files.end()};
}

}  // namespace stemloop::weights
