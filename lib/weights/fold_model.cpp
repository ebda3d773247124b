#include "weights/fold_model.hpp"

#include "weights/fusion_layout.hpp"
#include "weights/model_file.hpp"

namespace stemloop::weights {
namespace {

Fields architecture_fields(FoldArchitecture& sizes) {
  return {
      {"generation", &sizes.generation, 1, 2},
      {"c_s", &sizes.c_s, 1, kMostChannels},
      {"c_z", &sizes.c_z, 1, kMostChannels},
      {"c_input", &sizes.c_input, 1, kMostChannels},
      {"c_atom", &sizes.c_atom, 1, kMostChannels},
      {"c_atompair", &sizes.c_atompair, 1, kMostChannels},
      {"atom_heads", &sizes.atom_heads, 1, kMostChannels},
      {"input_atom_blocks", &sizes.input_atom_blocks, 0, kMostBlocks},
      {"atom_blocks", &sizes.atom_blocks, 0, kMostBlocks},
      {"template_blocks", &sizes.template_blocks, 0, kMostBlocks},
      {"c_template", &sizes.c_template, 1, kMostChannels},
      {"template_hidden", &sizes.template_hidden, 1, kMostChannels},
      {"template_heads", &sizes.template_heads, 1, kMostChannels},
      {"msa_blocks", &sizes.msa_blocks, 0, kMostBlocks},
      {"c_msa", &sizes.c_msa, 1, kMostChannels},
      {"outer_hidden", &sizes.outer_hidden, 1, kMostChannels},
      {"averaging_heads", &sizes.averaging_heads, 1, kMostChannels},
      {"averaging_head_dim", &sizes.averaging_head_dim, 1, kMostChannels},
      {"pairformer_blocks", &sizes.pairformer_blocks, 0, kMostBlocks},
      {"single_heads", &sizes.single_heads, 1, kMostChannels},
      {"triangle_heads", &sizes.triangle_heads, 1, kMostChannels},
      {"c_token", &sizes.c_token, 1, kMostChannels},
      {"c_fourier", &sizes.c_fourier, 1, kMostChannels},
      {"diffusion_blocks", &sizes.diffusion_blocks, 0, kMostBlocks},
      {"diffusion_heads", &sizes.diffusion_heads, 1, kMostChannels},
      {"confidence_blocks", &sizes.confidence_blocks, 0, kMostBlocks},
      {"lm_width", &sizes.lm_width, 0, kMostChannels},
      {"fusion_position", &sizes.fusion_position},
      {"fusion_method", &sizes.fusion_method},
  };
}

Fields model_fields(FoldModel& model) {
  constexpr int kMostRepeats = 100'000;
  constexpr int kMostRows = 1'000'000;
  Sampling& sampling = model.sampling;
  Fields fields = {
      {"name", &model.name},
      {"uses_rna_alignments", &model.uses_rna_alignments},
      {"language_model", &model.language_model},
      {"language_model_hash", &model.language_model_hash},
      {"training_cutoff", &model.training_cutoff},
      {"licence", &model.licence},
      {"cycles", &sampling.cycles, 1, kMostRepeats},
      {"steps", &sampling.steps, 1, kMostRepeats},
      {"samples", &sampling.samples, 1, kMostRepeats},
      {"gamma0", &sampling.gamma0, 0, 100},
      {"step_scale", &sampling.step_scale, 0, 100},
      {"msa_min_rows", &sampling.msa_min_rows, 1, kMostRows},
      {"msa_max_rows", &sampling.msa_max_rows, 1, kMostRows},
      {"recycle_dropout_chance", &sampling.recycle_dropout_chance, 0, 1},
  };
  for (const Field& field : architecture_fields(model.architecture)) fields.push_back(field);
  return fields;
}

}  // namespace

void check_architecture(const FoldArchitecture& architecture) {
  FoldArchitecture sizes = architecture;
  check_ranges(architecture_fields(sizes));
  check_heads("c_s", sizes.c_s, "single_heads", sizes.single_heads);
  check_heads("c_z", sizes.c_z, "triangle_heads", sizes.triangle_heads);
  check_heads("c_atom", sizes.c_atom, "atom_heads", sizes.atom_heads);
  check_heads("c_token", sizes.c_token, "diffusion_heads", sizes.diffusion_heads);
  check_heads("template_hidden", sizes.template_hidden, "template_heads", sizes.template_heads);
  find_fusion(sizes);
}

FoldModel describe_fold_model(const io::Safetensors& file) {
  FoldModel model;
  model.hash = read_model_file(file, kFoldModelKind, model_fields(model),
                               [&] { return fold_layout(model.architecture); });
  return model;
}

void write_fold_model(const std::string& path, const FoldModel& model,
                      const io::TensorViews& tensors) {
  FoldModel copy = model;
  write_model_file(path, kFoldModelKind, model_fields(copy), fold_layout(model.architecture),
                   tensors);
}

}  // namespace stemloop::weights
