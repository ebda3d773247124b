// Every fusion variant, from a base model through training to prediction.
#include "fold/inference.hpp"
#include "fold_train_fixture.hpp"
#include "mol/dictionary.hpp"
#include "support/seeded_weights.hpp"
#include "weights/fusion_layout.hpp"

namespace stemloop::test {
namespace {

using Variant = std::pair<std::string, std::string>;

std::vector<Variant> all_variants() {
  std::vector<Variant> variants;
  for (const weights::FusionPosition& position : weights::fusion_positions()) {
    for (const std::string& method : weights::fusion_methods(position)) {
      variants.emplace_back(position.name, method);
    }
  }
  return variants;
}

class FusionVariant : public RnaFoldTrain, public testing::WithParamInterface<Variant> {
 protected:
  FusionVariant() {
    const SeededWeights seeded(manifest_for(weights::fold_layout(base.architecture)));
    weights::write_fold_model(model("base"), base, seeded.tensors());
  }

  // Coordinates, then confidences.
  [[nodiscard]] std::vector<float> predict(const nn::NamedTensors& values, int width,
                                           uint64_t embedding_seed) const {
    const seq::Job job{.entities = {{.sequence = "GGCAUCC", .chain_ids = {"A"}}}};
    const mol::Complex complex = mol::build_complex(job, mol::Dictionary(), 1);
    seq::Embedding embedding{.width = width, .rows = std::vector<float>(size_t{7} * width)};
    Random(embedding_seed).fill_normal(embedding.rows);
    const at::NoGradGuard no_gradients;
    const fold::SeededDraws draws(Random(1), base.sampling);
    const fold::Features features =
        fold::featurize(complex, mol::align_tokens(complex, {}, 1), {&embedding}, width, draws);
    const mol::Sample sample = fold::infer(fold::Network(nn::Scope(values, {})),
                                           {{complex, features, draws}}, base.sampling)[0]
                                   .samples[0];
    std::vector<float> numbers;
    for (const mol::Point& p : sample.positions) numbers.insert(numbers.end(), p.begin(), p.end());
    numbers.insert(numbers.end(), sample.atom_plddt.begin(), sample.atom_plddt.end());
    return numbers;
  }

  weights::FoldModel base{.name = "base",
                          .architecture = {.generation = 1,
                                           .c_s = 16,
                                           .c_z = 8,
                                           .c_input = 8,
                                           .c_atom = 8,
                                           .c_atompair = 4,
                                           .atom_heads = 1,
                                           .input_atom_blocks = 1,
                                           .atom_blocks = 1,
                                           .template_blocks = 0,
                                           .msa_blocks = 1,
                                           .c_msa = 8,
                                           .outer_hidden = 2,
                                           .pairformer_blocks = 1,
                                           .single_heads = 1,
                                           .triangle_heads = 1,
                                           .c_token = 16,
                                           .c_fourier = 8,
                                           .diffusion_blocks = 1,
                                           .diffusion_heads = 1,
                                           .confidence_blocks = 1},
                          .sampling = {.cycles = 2, .steps = 10, .samples = 1}};
};

TEST_P(FusionVariant, StartsAsTheBaseThenLearnsFromTheEmbeddingThroughItsAdaptersAlone) {
  const auto& [position, method] = GetParam();
  succeed("run", {"--recipe", "paper", "--model", model("base"), "--lm", "bundled",
                  "fusion.position=" + position, "fusion.method=" + method, "adapters.steps=3",
                  "adapters.rate=0.01", "train.steps=2", "train.batch=1", "batch.crop_tokens=8",
                  "step.diffusion_samples=4", "step.diffusion_chunk=2", "step.rollout_steps=2"});
  const weights::FoldArchitecture sizes = description("run").architecture;
  EXPECT_EQ(Variant(sizes.fusion_position, sizes.fusion_method), GetParam());

  const std::vector<float> unfused = predict(tensors("base"), 0, 1);
  nn::NamedTensors untrained = tensors("base");
  untrained.merge(nn::initial_tensors(weights::fold_layout(sizes), Random(2)));
  EXPECT_EQ(predict(untrained, sizes.lm_width, 1), unfused);

  EXPECT_EQ(changed("base", "run/adapters"), std::set<std::string>{"fusion"});
  const std::set<std::string> later = changed("run/adapters", "run");
  EXPECT_TRUE(later.contains("fusion") && later.contains("pairformer_stack") &&
              later.contains("diffusion_module") && !later.contains("confidence_head"));

  // The checkpoint holds the adapters as they were in memory, before the model file was written.
  nn::NamedTensors in_memory = tensors("base");
  const io::Safetensors checkpoint(scratch.path("run/adapters/checkpoint.safetensors"));
  for (const auto& [name, value] : nn::map_tensors(checkpoint)) {
    if (name.starts_with("parameter/")) in_memory[name.substr(name.find('/') + 1)] = value;
  }
  const std::vector<float> trained = predict(tensors("run/adapters"), sizes.lm_width, 1);
  EXPECT_EQ(trained, predict(in_memory, sizes.lm_width, 1));
  const std::vector<float> other = predict(tensors("run/adapters"), sizes.lm_width, 2);
  EXPECT_GT((at::tensor(trained) - at::tensor(other)).abs().max().item<float>(), 1e-3);

  const Result predicted =
      run_tool("rna-fold-predict", {"--model", model("run"), "-", "-o", scratch.path("out")},
               ">a\nGGCAUCC\n");
  EXPECT_EQ(predicted.status, 0) << predicted.err;
  EXPECT_TRUE(contains(read_file(scratch.path("out/status.tsv")), "bundled-lm"));
}

INSTANTIATE_TEST_SUITE_P(All, FusionVariant, testing::ValuesIn(all_variants()),
                         [](const auto& variant) {
                           return variant.param.first + "_" + variant.param.second;
                         });

TEST(FusionVariants, AreThoseThatThePaperDefines) {
  EXPECT_EQ(all_variants().size(), 3 * 3 + 2 * 2);
}

}  // namespace
}  // namespace stemloop::test
