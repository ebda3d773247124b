#pragma once

#include <gtest/gtest.h>

#include "fold/losses.hpp"
#include "fold/objective.hpp"
#include "mol/dictionary.hpp"
#include "support/seeded_weights.hpp"

namespace stemloop::fold {

constexpr int kWidth = 8;
inline const weights::FoldArchitecture kSmall{.c_s = 32,
                                              .c_z = 16,
                                              .c_input = 16,
                                              .c_atom = 16,
                                              .c_atompair = 4,
                                              .atom_heads = 2,
                                              .input_atom_blocks = 1,
                                              .atom_blocks = 1,
                                              .template_blocks = 1,
                                              .c_template = 8,
                                              .template_hidden = 8,
                                              .template_heads = 2,
                                              .msa_blocks = 2,
                                              .c_msa = 8,
                                              .outer_hidden = 4,
                                              .pairformer_blocks = 2,
                                              .single_heads = 2,
                                              .triangle_heads = 2,
                                              .c_token = 32,
                                              .c_fourier = 8,
                                              .diffusion_blocks = 2,
                                              .diffusion_heads = 2,
                                              .confidence_blocks = 1,
                                              .lm_width = kWidth};
constexpr weights::Sampling kSampling{.cycles = 2, .steps = 10, .samples = 2, .msa_min_rows = 2};

inline double relative_error(const Tensor& actual, const Tensor& expected) {
  return ((actual - expected).abs().max() / expected.abs().max()).item<double>();
}

class SmallNetwork : public testing::Test {
 protected:
  SmallNetwork() { seed_weights(kSmall); }

  // Every tensor is random, so that no zero hides a mistake.
  void seed_weights(const weights::FoldArchitecture& architecture) {
    at::manual_seed(7);
    tensors_.clear();
    const test::SeededWeights seeded(test::manifest_for(weights::fold_layout(architecture)));
    for (const auto& [name, view] : seeded.tensors()) {
      const auto values = view.as<float>();
      tensors_[name] =
          at::tensor(at::ArrayRef<float>(values.data(), values.size())).view(view.shape);
    }
  }

  [[nodiscard]] Network network(at::ScalarType dtype = at::kFloat) const {
    return Network(Scope(tensors_, {at::kCPU, dtype}));
  }

  // With random coordinates, and a random embedding.
  [[nodiscard]] Batch target(const std::string& sequence) const {
    const seq::Job job{.entities = {{.sequence = sequence, .chain_ids = {"A"}}}};
    data::Example example{.complex = mol::build_complex(job, mol::Dictionary(), 2)};
    Random random = Random(1).fork(sequence);
    example.positions.resize(example.complex.atoms.size());
    for (mol::Point& point : example.positions) {
      for (float& value : point) value = static_cast<float>(8 * random.normal());
      example.resolved.push_back(random.uniform() < 0.9 ? 1 : 0);
    }
    seq::Embedding embedding{.width = kWidth, .rows = std::vector<float>(sequence.size() * kWidth)};
    random.fill_normal(embedding.rows);
    return {{example},
            featurize(example.complex, mol::align_tokens(example.complex, {}, 2), {&embedding},
                      kWidth, draws_),
            make_labels({example})};
  }

  // Every loss term for each target, of one denoising of x: [terms, batch].
  [[nodiscard]] Tensor all_losses(const Batch& batch, const Tensor& x) const {
    const Network net = network();
    const Features& f = batch.features;
    const Labels& labels = batch.labels;
    const TrunkOutput trunk = net.trunk(f, 2, draws_);
    const Tensor sigma = at::full({f.batch(), 1}, 3.0);
    const Tensor clean = net.diffusion.denoise(x, sigma, net.diffusion.prepare(trunk, f));
    const ConfidenceLogits logits = net.confidence(net.confidence.prepare(trunk), x, f);
    return at::stack({losses::mse(clean, sigma, f, labels), losses::smooth_lddt(clean, f, labels),
                      losses::distogram(net.distogram(trunk.z), f, labels),
                      losses::plddt(logits.plddt, x, f, labels),
                      losses::pde(logits.pde, x, f, labels), losses::pae(logits.pae, x, f, labels),
                      losses::resolved(logits.resolved, f, labels)});
  }

  [[nodiscard]] Tensor denoised(const Network& net, const Features& f, const Tensor& x) const {
    return net.diffusion.denoise(x, at::full({1, 1}, 20.0),
                                 net.diffusion.prepare(net.trunk(f, 2, draws_), f));
  }

  nn::NamedTensors tensors_;
  SeededDraws draws_{Random(5), kSampling};
};

}  // namespace stemloop::fold
