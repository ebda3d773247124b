// The description that a structure model's file carries.
#pragma once

#include <string>

#include "io/safetensors.hpp"
#include "weights/layout.hpp"

namespace stemloop::weights {

// The defaults are those of Protenix base v1.0.0.
struct FoldArchitecture {
  int generation = 2;
  int c_s = 384, c_z = 128;
  int c_input = 384;  // Atom-encoder channels of s_inputs, which has 65 more.
  int c_atom = 128, c_atompair = 16, atom_heads = 4;
  int input_atom_blocks = 3, atom_blocks = 3;  // The latter for both encoder and decoder.
  int template_blocks = 2, c_template = 64, template_hidden = 128, template_heads = 4;
  int msa_blocks = 4, c_msa = 64, outer_hidden = 32, averaging_heads = 8, averaging_head_dim = 8;
  int pairformer_blocks = 48, single_heads = 16, triangle_heads = 4;
  int c_token = 768, c_fourier = 256, diffusion_blocks = 24, diffusion_heads = 16;
  int confidence_blocks = 4;
  int lm_width = 0;  // Above 0: embeddings of this width are fused.
  std::string fusion_position = "single_conditioning", fusion_method = "add";

  bool operator==(const FoldArchitecture&) const = default;
};

// How the model is meant to be run.
struct Sampling {
  int cycles = 10, steps = 200, samples = 5;
  double gamma0 = 0.8, step_scale = 1.5;
  int msa_min_rows = 1, msa_max_rows = 16384;  // Each cycle draws a depth from the minimum up.
  double recycle_dropout_chance = 0;           // That a run applies dropout to the recycled pairs.

  bool operator==(const Sampling&) const = default;
};

constexpr const char* kFoldModelKind = "fold_model";

struct FoldModel {
  std::string name;
  FoldArchitecture architecture;
  Sampling sampling;
  bool uses_rna_alignments = false;
  std::string language_model, language_model_hash;  // Empty unless fused.
  std::string training_cutoff, licence;
  std::string hash;  // Of the tensors; set by reading, ignored by writing.

  bool operator==(const FoldModel&) const = default;
};

// Throws if a size is out of range, a width does not divide into its heads, or the fusion is
// unknown.
void check_architecture(const FoldArchitecture& architecture);

Layout fold_layout(const FoldArchitecture& architecture);

// Checks the kind, the version, and every tensor's name and shape.
FoldModel describe_fold_model(const io::Safetensors& file);
void write_fold_model(const std::string& path, const FoldModel& model,
                      const io::TensorViews& tensors);

}  // namespace stemloop::weights
