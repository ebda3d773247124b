#include "fold/predictor.hpp"

#include <algorithm>

#include "fold/inference.hpp"

namespace stemloop::fold {

Predictor::Predictor(const io::Safetensors& file, const ops::Runtime& runtime)
    : model_(weights::describe_fold_model(file)), runtime_(runtime) {
  const at::NoGradGuard no_gradients;
  const nn::NamedTensors tensors = nn::map_tensors(file);
  network_ = std::make_shared<const Network>(Scope(tensors, runtime));
}

int64_t Predictor::working_bytes(const mol::Complex& complex, int64_t alignment_depth,
                                 const weights::Sampling& sampling) const {
  const weights::FoldArchitecture& a = model_.architecture;
  const int64_t tokens = std::ssize(complex.tokens);
  const int64_t atoms = std::ssize(complex.atoms);
  const auto narrow = static_cast<int64_t>(c10::elementSize(runtime_.dtype));
  constexpr int64_t kWide = sizeof(float);
  // The peak in pairs is three fp32 streams beside a triangle update or the attention biases.
  const int64_t biases = int64_t{a.diffusion_blocks} * a.diffusion_heads;
  const int64_t per_pair = 3 * kWide * a.c_z + narrow * std::max(int64_t{4} * a.c_z, biases) +
                           4 * kWide * sampling.samples;
  const int64_t rows =
      a.msa_blocks > 0 ? std::min<int64_t>(alignment_depth, sampling.msa_max_rows) : 0;
  const int64_t per_alignment_cell = kWide * a.c_msa + 4 * narrow * a.outer_hidden;
  const int64_t per_atom = 4 * kWide * ops::kWindowKeys * a.c_atompair +
                           sampling.samples * narrow * (a.c_token + int64_t{16} * a.c_atom);
  return tokens * tokens * per_pair + rows * tokens * per_alignment_cell + atoms * per_atom;
}

mol::Prediction Predictor::predict(const mol::Complex& complex,
                                   const mol::TokenAlignment& alignment,
                                   const std::vector<const seq::Embedding*>& embeddings,
                                   const weights::Sampling& sampling, const Random& random) const {
  const SeededDraws draws(random, sampling);
  const Features features =
      featurize(complex, alignment, embeddings, model_.architecture.lm_width, draws);
  return infer(*network_, complex, features.to(runtime_.device), sampling, draws);
}

}  // namespace stemloop::fold
