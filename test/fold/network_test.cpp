// What the fixtures cannot show: batching, fusion, precision and the random streams.
#include <gtest/gtest.h>

#include <set>

#include "fold/inference.hpp"
#include "fold/losses.hpp"
#include "fold/objective.hpp"
#include "mol/dictionary.hpp"
#include "support/seeded_weights.hpp"

namespace stemloop::fold {
namespace {

constexpr int kWidth = 8;
constexpr weights::FoldArchitecture kSmall{.c_s = 32,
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

double relative_error(const Tensor& actual, const Tensor& expected) {
  return ((actual - expected).abs().max() / expected.abs().max()).item<double>();
}

class SmallNetwork : public testing::Test {
 protected:
  SmallNetwork() {
    at::manual_seed(7);
    const test::SeededWeights seeded(test::manifest_for(weights::fold_layout(kSmall)));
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
    const Tensor clean = net.diffusion.denoise(x, sigma, net.diffusion.prepare(trunk, f), f);
    const ConfidenceLogits logits = net.confidence(net.confidence.prepare(trunk), x, f);
    return at::stack({losses::mse(clean, sigma, f, labels), losses::smooth_lddt(clean, f, labels),
                      losses::distogram(net.distogram(trunk.z), f, labels),
                      losses::plddt(logits.plddt, x, f, labels),
                      losses::pde(logits.pde, x, f, labels), losses::pae(logits.pae, x, f, labels),
                      losses::resolved(logits.resolved, f, labels)});
  }

  [[nodiscard]] Tensor denoised(const Network& net, const Features& f, const Tensor& x) const {
    return net.diffusion.denoise(x, at::full({1, 1}, 20.0),
                                 net.diffusion.prepare(net.trunk(f, 2, draws_), f), f);
  }

  nn::NamedTensors tensors_;
  SeededDraws draws_{Random(5), kSampling};
};

TEST_F(SmallNetwork, BatchNeighboursAndPaddingChangeNoLoss) {
  const Batch purines = target("GGAGAAGGAGAAG");
  const Batch pyrimidines = target("CCUCUUCCUCUUC");
  ASSERT_GT(purines.features.padded_atoms(), pyrimidines.features.padded_atoms());
  const std::vector<data::Example> examples{purines.examples[0], pyrimidines.examples[0]};
  const Batch both{examples, make_batch({purines.features, pyrimidines.features}),
                   make_labels(examples)};
  const Tensor x =
      both.labels.positions.unsqueeze(1) + at::randn({2, 1, both.features.padded_atoms(), 3});
  for (const bool gradients : {true, false}) {  // The reference operations, then the kernels.
    const at::AutoGradMode mode(gradients);
    const Tensor apart =
        at::cat({all_losses(purines, x.slice(0, 0, 1)),
                 all_losses(pyrimidines,
                            x.slice(0, 1, 2).slice(2, 0, pyrimidines.features.padded_atoms()))},
                1);
    EXPECT_LT((all_losses(both, x) / apart - 1).abs().max().item<double>(),
              1e-5);  // fp32 rounding.
  }
}

TEST_F(SmallNetwork, KernelsInPiecesMatchTheReferenceOnALongChain) {
  ops::start_runtime({.device = "cpu", .threads = 1});  // 70 x 70 pairs are then seven pieces.
  const Features f = target(std::string(35, 'G') + std::string(35, 'U')).features;
  const Tensor x = 20 * at::randn({1, 2, f.padded_atoms(), 3});
  const Tensor expected = denoised(network(), f, x);
  const at::NoGradGuard no_gradients;
  EXPECT_LT(relative_error(denoised(network(), f, x), expected), 5e-5);
  // bf16 keeps 8 bits, so some tens of layers cost about a hundredth.
  EXPECT_LT(relative_error(denoised(network(at::kBFloat16), f, x), expected), 0.03);
}

TEST_F(SmallNetwork, FusionAddsToTheTrunksSinglesInConditioningOnly) {
  const at::NoGradGuard no_gradients;
  const Features f = target("GGCAUCC").features;
  const TrunkOutput trunk = network().trunk(f, 1, draws_);
  const Tensor fused = DiffusionConditioning(Scope(tensors_, {})).single(trunk, f.tokens);

  const Tensor weight = tensors_.extract(weights::kFusionWeight).mapped();
  const DiffusionConditioning plain(Scope(tensors_, {}));
  EXPECT_TRUE(at::equal(network().trunk(f, 1, draws_).z, trunk.z));
  TrunkOutput shifted = trunk;
  shifted.s = trunk.s + at::matmul(f.tokens.embedding, weight.t());
  EXPECT_LT(relative_error(fused, plain.single(shifted, f.tokens)), 1e-5);
  EXPECT_GT(relative_error(fused, plain.single(trunk, f.tokens)), 1e-2);
}

TEST_F(SmallNetwork, RecomputingKeepsThePairBlocksGradientsUnderDropout) {
  const Batch batch = target("GGCAUCC");
  const auto gradients = [&](bool recompute) {
    const nn::NamedTensors parameters =
        nn::trainable_tensors(tensors_, weights::fold_layout(kSmall), at::kCPU);
    const StepOptions options{
        .cycles = 2, .diffusion_samples = 2, .rollout = {.steps = 0}, .recompute = recompute};
    const Tensor total = evaluate_objective(Network(Scope(parameters, {})), batch, options, draws_,
                                            Dropout(0.25, 0.15, Random(3), at::kCPU))
                             .total;
    total.backward();
    std::vector<Tensor> all;
    for (const auto& [name, parameter] : parameters) {
      if (name.find("tri_") != std::string::npos && parameter.grad().defined())
        all.push_back(parameter.grad().flatten());
    }
    return at::cat(all);
  };
  EXPECT_LT(relative_error(gradients(true), gradients(false)), 5e-5);
}

TEST_F(SmallNetwork, MoreSamplesLeaveTheFirstUnchanged) {
  const Batch batch = target("GGCAUCC");
  const auto positions = [&](int samples, int index) {
    weights::Sampling sampling = kSampling;
    sampling.samples = samples;
    mol::Sample sample =
        infer(network(), batch.examples[0].complex, batch.features, sampling, draws_)
            .samples[index];
    return at::from_blob(sample.positions.data(), {std::ssize(sample.positions), 3}).clone();
  };
  EXPECT_LT(relative_error(positions(3, 0), positions(1, 0)), 5e-5);
  EXPECT_GT(relative_error(positions(3, 1), positions(1, 0)), 0.1);
}

TEST_F(SmallNetwork, NonFiniteOutputIsAFailure) {
  const Batch batch = target("GGCAUCC");
  tensors_.at("confidence_head.pae_ln.bias")[0] = std::nanf("");
  EXPECT_THROW(infer(network(), batch.examples[0].complex, batch.features, kSampling, draws_),
               std::runtime_error);
}

TEST(Dropout, OneMaskServesAllRowsAndKeepsTheMean) {
  const Tensor z = at::zeros({2, 50, 50, 64});
  const Tensor factor = Dropout(0.25, 0, Random(3), at::kCPU).pair_factor(z);
  EXPECT_EQ(factor.sizes(), at::IntArrayRef({2, 1, 50, 64}));
  // 6,400 draws: the standard error of either mean is under 0.008.
  EXPECT_NEAR((factor == 0).to(at::kFloat).mean().item<double>(), 0.25, 0.03);
  EXPECT_NEAR(factor.mean().item<double>(), 1, 0.03);
  EXPECT_FALSE(Dropout().pair_factor(z).defined());
}

TEST(SeededDraws, AlignmentRowsFollowTheModelsLimits) {
  const SeededDraws capped(Random(3), {.msa_min_rows = 20, .msa_max_rows = 20});
  EXPECT_TRUE(at::equal(std::get<0>(capped.msa_rows(0, 7).sort()), at::arange(7)));
  EXPECT_EQ(capped.msa_rows(0, 500).numel(), 20);
  std::set<int64_t> depths;
  for (int cycle = 0; cycle < 100; ++cycle)
    depths.insert(SeededDraws(Random(3), {}).msa_rows(cycle, 4).numel());
  EXPECT_EQ(depths, (std::set<int64_t>{1, 2, 3, 4}));
}

}  // namespace
}  // namespace stemloop::fold
