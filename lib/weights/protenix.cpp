#include "weights/protenix.hpp"

#include <algorithm>
#include <filesystem>

#include "core/error.hpp"
#include "core/log.hpp"

namespace stemloop::weights {
namespace {

constexpr const char* kProteinEmbeddingWeight = "input_embedder.linear_esm.weight";

// Upstream builds these even for models without template blocks.
void drop_idle_template_layers(io::TensorViews& tensors) {
  for (const char* name : {"layernorm_z.weight", "layernorm_z.bias", "linear_no_bias_z.weight",
                           "linear_no_bias_a.weight", "layernorm_v.weight", "layernorm_v.bias",
                           "linear_no_bias_u.weight"}) {
    tensors.erase(cat("template_embedder.", name));
  }
}

// The published tiny file is reported to carry this layer unused. The ESM and ISM variants of
// mini need it, and differ from the default mini in no other shape.
void drop_protein_embedding_layer(const std::string& path, const FoldModel& model,
                                  io::TensorViews& tensors) {
  if (tensors.erase(kProteinEmbeddingWeight) == 0) return;
  const std::string stem = std::filesystem::path(path).stem();
  if (stem.starts_with("protenix_mini_esm") || stem.starts_with("protenix_mini_ism")) {
    throw InputError(path, "needs a protein language model, which Stemloop does not run; use ",
                     "protenix_mini_default_v0.5.0");
  }
  if (model.name != "protenix_tiny_default_v0.5.0") {
    log::warn(path, ": leaving out ", kProteinEmbeddingWeight,
              "; predictions will be wrong if this model was trained with ESM embeddings");
  }
}

}  // namespace

std::vector<FoldModel> protenix_models() {
  FoldModel base;
  base.name = "protenix_base_default_v1.0.0";
  base.uses_rna_alignments = true;
  base.sampling.recycle_dropout_chance = 0.4;

  FoldModel wide = base;
  wide.name = "protenix-v2";
  wide.architecture.c_z = 256;
  wide.architecture.triangle_heads = 8;
  wide.architecture.c_msa = 128;
  wide.architecture.template_hidden = 64;
  wide.architecture.template_heads = 2;

  FoldModel earlier = base;
  earlier.name = "protenix_base_default_v0.5.0";
  earlier.uses_rna_alignments = false;
  earlier.architecture.template_blocks = 0;

  FoldModel first = earlier;
  first.name = "model_v0.2.0";
  first.architecture.generation = 1;
  first.sampling.msa_min_rows = first.sampling.msa_max_rows = 2048;
  first.sampling.recycle_dropout_chance = 0;

  FoldModel mini = earlier;
  mini.name = "protenix_mini_default_v0.5.0";
  mini.architecture.msa_blocks = mini.architecture.atom_blocks = 1;
  mini.architecture.pairformer_blocks = 16;
  mini.architecture.diffusion_blocks = 8;
  mini.sampling.cycles = 4;
  mini.sampling.steps = 5;
  mini.sampling.gamma0 = 0;
  mini.sampling.step_scale = 1;

  FoldModel tiny = mini;
  tiny.name = "protenix_tiny_default_v0.5.0";
  tiny.architecture.pairformer_blocks = 8;

  return {base, wide, earlier, first, mini, tiny};
}

FoldModel recognise_protenix(const std::string& path, io::TensorViews& tensors) {
  FoldModel model = std::ranges::min(protenix_models(), {}, [&](const FoldModel& candidate) {
    return compare(fold_layout(candidate.architecture), tensors).count();
  });
  if (model.architecture.template_blocks == 0) drop_idle_template_layers(tensors);
  drop_protein_embedding_layer(path, model, tensors);
  return model;
}

}  // namespace stemloop::weights
