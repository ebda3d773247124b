#include "weights/import.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "core/error.hpp"
#include "core/log.hpp"
#include "core/parallel.hpp"
#include "io/table.hpp"
#include "weights/aido.hpp"
#include "weights/checkpoint.hpp"
#include "weights/model_file.hpp"
#include "weights/protenix.hpp"
#include "weights/registry.hpp"
#include "weights/wording.hpp"

namespace stemloop::weights {
namespace {

namespace fs = std::filesystem;

struct Request {
  std::string path, name, output;
};

// Infinities and NaNs are the values with every exponent bit set. The bytes may be unaligned.
template <typename Bits>
bool all_finite(std::span<const std::byte> bytes, Bits exponent) {
  Bits found = 0;
  for (size_t i = 0; i < bytes.size() / sizeof(Bits); ++i) {
    Bits bits = 0;
    std::memcpy(&bits, &bytes[i * sizeof(Bits)], sizeof(Bits));
    found |= static_cast<Bits>((bits & exponent) == exponent);
  }
  return found == 0;
}

bool all_finite(const io::TensorView& tensor) {
  if (tensor.dtype == io::Dtype::kF32) return all_finite<uint32_t>(tensor.bytes, 0x7F800000);
  return all_finite<uint16_t>(tensor.bytes, tensor.dtype == io::Dtype::kF16 ? 0x7C00 : 0x7F80);
}

void require_fit(const std::string& path, const std::string& closest, const Layout& layout,
                 const io::TensorViews& tensors) {
  if (const Differences differences = compare(layout, tensors); differences.count() > 0) {
    throw InputError(path, "the tensors do not match ", closest, ": ", differences.text());
  }
  parallel_for(std::ssize(layout), available_cpus(), [&](int64_t i) {
    // The last bin's edge overflows F16, which does no harm.
    if (layout[i].start == Start::kUpperBins || all_finite(tensors.at(layout[i].name))) return;
    throw InputError(path, "tensor ", layout[i].name, " holds NaN or infinity; the file is ",
                     "damaged, or its training diverged");
  });
}

// Which release this is. Only a name can say, so without one no training cut-off is recorded.
Published identify(const Request& request, Family family, const std::string& shapes,
                   const std::string& label) {
  std::vector<Published> candidates = published_models(family);
  std::erase_if(candidates, [&](const Published& model) { return model.shapes != shapes; });
  const auto named =
      std::ranges::find(candidates, request.name.empty() ? label : request.name, &Published::name);
  if (named != candidates.end()) return *named;

  std::vector<std::string> names(candidates.size());
  std::ranges::transform(candidates, names.begin(), &Published::name);
  if (!request.name.empty()) {
    throw InputError(request.path, "cannot be ", request.name, ": its tensors allow only ",
                     listed(names));
  }
  Published model = candidates.at(0);
  if (!model.training_cutoff.empty()) {
    log::note("recording no training cut-off, as the file is not named after a release; if it is ",
              "one, pass --as (", listed(names), ")");
  }
  model.training_cutoff.clear();
  if (shapes == kShapesFromConfig) model.name = "AIDO.RNA";
  return model;
}

void report(const Request& request, const Published& release, const Layout& layout) {
  log::note("wrote ", request.output, ": ", release.name, ", ", layout.size(), " tensors, ",
            count_values(layout), " parameters");
  // A warning, so that --quiet cannot hide a restriction.
  const bool restricted = release.licence.find("non-commercial") != std::string::npos;
  log::write(restricted ? log::Level::kWarning : log::Level::kNote,
             cat("the licence of ", release.name, " is ", release.licence));
}

void import_protenix(const Request& request, io::TensorViews& tensors) {
  FoldModel model = recognise_protenix(request.path, tensors);
  const Layout layout = fold_layout(model.architecture);
  require_fit(request.path, model.name + ", the closest known model", layout, tensors);
  const Published release =
      identify(request, Family::kFold, model.name, fs::path(request.path).stem());
  model.name = release.name;
  model.training_cutoff = release.training_cutoff;
  model.licence = release.licence;
  write_fold_model(request.output, model, tensors);
  report(request, release, layout);
}

void import_aido(const Request& request, io::TensorViews& tensors) {
  // Links are kept: in Hugging Face's cache, only the link lies beside config.json.
  const fs::path path = fs::absolute(request.path);
  const fs::path folder = fs::canonical(fs::is_directory(path) ? path : path.parent_path());
  LanguageModel model = recognise_aido(folder, tensors);
  const Layout layout = language_layout(model.architecture);
  require_fit(request.path,
              model.name == kShapesFromConfig
                  ? "the config.json beside them"
                  : model.name + ", the closest known model (other sizes need their config.json)",
              layout, tensors);
  const Published release = identify(request, Family::kLanguage, model.name, folder.filename());
  model.name = release.name;
  model.licence = release.licence;
  write_language_model(request.output, model, tensors);
  report(request, release, layout);
}

}  // namespace

void import_checkpoint(const std::string& path, const std::string& name,
                       const std::string& output) {
  if (fs::exists(path) && fs::exists(output) && fs::equivalent(path, output)) {
    throw UsageError("the output would replace the checkpoint ", path, "; choose another name");
  }
  Checkpoint checkpoint = read_checkpoint(path);
  const auto has = [&](const char* prefix) {
    const auto found = checkpoint.tensors.lower_bound(prefix);
    return found != checkpoint.tensors.end() && found->first.starts_with(prefix);
  };
  if (has("pairformer_stack.") || has("diffusion_module.")) {
    import_protenix({path, name, output}, checkpoint.tensors);
  } else if (has("bert.")) {
    import_aido({path, name, output}, checkpoint.tensors);
  } else {
    throw InputError(path, "is neither a Protenix nor an AIDO.RNA checkpoint: its first tensor is ",
                     printable(checkpoint.tensors.begin()->first));
  }
}

std::string verify_model(const std::string& path) {
  const io::Safetensors file(path);
  const auto kind = file.metadata().find("kind");
  const bool is_language = kind != file.metadata().end() && kind->second == kLanguageModelKind;
  const auto hash =
      is_language ? describe_language_model(file).hash : describe_fold_model(file).hash;
  if (hash_tensors(file.tensors()) != hash) {
    throw InputError(path, "the tensors have changed since the file was written; import or copy ",
                     "it again");
  }
  std::string table = io::tsv_row({"key", "value"});
  for (const auto& [key, value] : file.metadata()) table += io::tsv_row({key, value});
  return table;
}

}  // namespace stemloop::weights
