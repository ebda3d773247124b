#include "weights/registry.hpp"

#include <filesystem>

#include "core/error.hpp"
#include "core/log.hpp"
#include "io/locations.hpp"
#include "io/table.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

namespace fs = std::filesystem;

std::string family_name(Family family) { return family == Family::kFold ? "fold" : "lm"; }

std::string bundled_name(Family family) { return "bundled-" + family_name(family); }

fs::path model_file(const fs::path& folder, const std::string& name) {
  return folder / "models" / (name + ".safetensors");
}

std::string bundled_model(Family family) {
  const fs::path path = model_file(io::share_folder(), bundled_name(family));
  if (!fs::exists(path)) throw InputError(path, "the bundled model is absent; reinstall Stemloop");
  return path;
}

std::string default_model(Family family) {
  for (const Published& model : published_models(family)) {
    const fs::path path = model_file(io::data_folder(), model.name);
    if (fs::exists(path)) return path;
  }
  std::string path = bundled_model(family);
  log::note("using the small bundled model; `make weights` installs the full-size ones");
  return path;
}

}  // namespace

std::vector<Published> published_models(Family family) {
  std::vector<Published> models;
  for (const auto& [line, cells] :
       io::read_table(io::share_folder() / "models.tsv",
                      {"family", "name", "shapes", "training_cutoff", "licence"})) {
    if (cells[0] != family_name(family)) continue;
    models.push_back({cells[1], cells[2], cells[3] == "unknown" ? "" : cells[3], cells[4]});
  }
  return models;
}

std::string find_model(Family family, const std::string& path_or_name) {
  if (path_or_name.empty()) return default_model(family);
  if (fs::is_regular_file(path_or_name)) return path_or_name;
  if (path_or_name == "bundled" || path_or_name == bundled_name(family)) {
    return bundled_model(family);
  }
  const fs::path installed = model_file(io::data_folder(), path_or_name);
  if (path_or_name.find('/') == std::string::npos && fs::exists(installed)) return installed;

  std::vector<std::string> names = {"bundled"};
  for (const Published& model : published_models(family)) {
    if (model.name == path_or_name) {
      throw Error(model.name, " is not installed in ", installed.parent_path().string(),
                  "; run `make weights MODELS=", model.name, "`");
    }
    names.push_back(model.name);
  }
  if (const fs::path trained = fs::path(path_or_name) / "model.safetensors";
      fs::exists(trained) && fs::exists(trained.parent_path() / "checkpoint.safetensors")) {
    throw InputError(path_or_name, "is a training run; its model is ", trained.string());
  }
  if (fs::is_directory(path_or_name)) {
    throw InputError(path_or_name, "is a folder, not a model file; convert it with rna-import");
  }
  throw InputError(path_or_name, "no such model file; the ",
                   family == Family::kFold ? "structure" : "language", " models known by name are ",
                   listed(names));
}

}  // namespace stemloop::weights
