#include "pipeline/lm_pretraining.hpp"

#include <cmath>
#include <filesystem>
#include <utility>

#include "core/hash.hpp"
#include "core/log.hpp"
#include "io/output.hpp"
#include "lm/encoder.hpp"
#include "lm/masking.hpp"
#include "seq/fasta.hpp"
#include "train/trainer.hpp"

namespace stemloop::pipeline {
namespace {

struct Recipe {
  weights::LanguageModel model;
  lm::MaskingOptions masking;
  double held_out = 0.01;  // The share of the sequences that is not trained on.
  train::Options train;

  std::vector<cli::Setting> settings() {
    weights::LanguageArchitecture& architecture = model.architecture;
    std::vector<cli::Setting> all = train.settings();
    all.insert(all.begin(), {{"model.name", &model.name},
                             {"model.licence", &model.licence},
                             {"model.blocks", &architecture.blocks},
                             {"model.width", &architecture.width},
                             {"model.heads", &architecture.heads},
                             {"model.ffn_width", &architecture.ffn_width},
                             {"model.rms_norm", &architecture.rms_norm},
                             {"model.linear_bias", &architecture.linear_bias},
                             {"model.max_length", &architecture.max_length},
                             {"data.batch_tokens", &masking.tokens},
                             {"data.batch_lengths", &masking.lengths},
                             {"data.mask_rate", &masking.rate},
                             {"data.held_out", &held_out}});
    return all;
  }

  void validate() const {
    const auto require = [](bool holds, const char* rule) {
      if (!holds) throw UsageError("in the recipe, ", rule);
    };
    require(!model.name.empty(), "model.name must be given");
    require(masking.lengths > 0 && masking.tokens >= masking.lengths,
            "data.batch_lengths must be from 1 to data.batch_tokens");
    require(masking.rate > 0 && masking.rate < 1, "data.mask_rate must lie between 0 and 1");
    require(held_out >= 0 && held_out < 1, "data.held_out must be at least 0 and less than 1");
    train.validate();
  }
};

struct Corpus {
  std::vector<std::string> training, held_out;
  std::string hash;
};

// The sequence alone decides its side, so copies stay together and the seed changes nothing.
Corpus read_corpus(const std::string& path, double held_out) {
  Corpus corpus;
  Hasher hasher;
  for (seq::FastaRecord& record : seq::read_fasta(path)) {
    hasher.add(record.sequence + '\n');
    const bool hold = Random(hash64(record.sequence)).uniform() < held_out;
    (hold ? corpus.held_out : corpus.training).push_back(std::move(record.sequence));
  }
  if (corpus.training.empty()) {
    throw InputError(path, "every sequence is held out; give more, or lower data.held_out");
  }
  corpus.hash = hasher.hex();
  return corpus;
}

lm::MaskedBatch on_device(lm::MaskedBatch batch, at::Device device) {
  for (Tensor* tensor : {&batch.inputs.tokens, &batch.inputs.positions, &batch.targets}) {
    *tensor = tensor->to(device, /*non_blocking=*/true);
  }
  return batch;
}

}  // namespace

void pretrain_language_model(const std::string& fasta, const train::RunOptions& job) {
  Recipe recipe;
  cli::apply_recipe("lm", job.recipe, job.overrides, recipe.settings());
  recipe.validate();
  const weights::LanguageArchitecture& architecture = recipe.model.architecture;
  const weights::Layout layout = weights::language_layout(architecture);
  recipe.masking.crop = architecture.max_length;
  const std::string recipe_text = cli::format_recipe(recipe.settings());

  const train::Processes processes(job.compute);
  const ops::Runtime& runtime = processes.runtime();
  recipe.train.validate(processes.count());
  if (fasta == "-" && processes.count() > 1) {
    throw UsageError("several processes cannot share standard input; give --data a file");
  }
  train::check_folder(job.output);
  Corpus corpus = read_corpus(fasta, recipe.held_out);
  log::note("training ", recipe.model.name, " (", runtime.describe(), ") on ",
            corpus.training.size(), " sequences; ", corpus.held_out.size(), " are held out");
  const lm::MaskedSampler sampler(std::move(corpus.training));

  // One fixed batch, of many lengths, so that its loss compares between steps and runs.
  constexpr int64_t kHeldOutLengths = 32;
  lm::MaskedBatch held_out;
  if (!corpus.held_out.empty()) {
    lm::MaskingOptions masking = recipe.masking;
    masking.lengths = kHeldOutLengths;
    held_out = lm::MaskedSampler(corpus.held_out).draw(masking, Random(0), runtime.device);
  }

  const auto loss_of = [&](const nn::NamedTensors& parameters, const lm::MaskedBatch& batch) {
    const nn::Scope root(parameters, runtime);
    const Tensor hidden = lm::Encoder(root, architecture)(batch.inputs);
    return lm::masked_loss(lm::MaskedTokenHead(root, architecture)(hidden), batch);
  };

  const Random random(job.seed);
  const nn::NamedTensors start = nn::initial_tensors(layout, random.fork("start"));
  // The table is also the output matrix: at unit scale each update of the head would jolt the
  // logits.
  start.at(lm::kEmbeddingTable).div_(std::sqrt(architecture.width));
  train::Task task;
  task.parameters = nn::trainable_tensors(start, layout, runtime.device);
  task.embedding_tables = {lm::kEmbeddingTable};
  task.identity = cat(recipe_text, "seed = ", job.seed, "\ndata = ", corpus.hash, "\n");
  task.load = [&](int64_t step, int64_t part) -> train::Part {
    const Random draws = random.fork("batch").fork((step * recipe.train.batch) + part);
    return [&, batch = sampler.draw(recipe.masking, draws, at::kCPU), part] {
      return train::Loss{loss_of(task.parameters, on_device(batch, runtime.device)),
                         {},
                         cat("part ", part + 1, " of the batch from ", fasta)};
    };
  };
  if (held_out.target_count > 0) {
    task.validate = [&](const nn::NamedTensors& averaged) {
      return train::Scores{{"log_likelihood", -loss_of(averaged, held_out).item<double>()}};
    };
  } else if (recipe.train.patience > 0) {
    throw UsageError("train.patience needs held-out sequences; give more, or raise data.held_out");
  }
  task.save_model = [&](const std::string& path, const nn::NamedTensors& averaged) {
    io::write_file(std::filesystem::path(job.output) / "recipe.ini", recipe_text);
    const nn::NamedTensors stored =
        nn::storable_tensors(averaged, layout, recipe.train.half_precision_model);
    weights::write_language_model(path, recipe.model, nn::view_tensors(stored));
  };
  train::run(task, recipe.train, processes, job.output, job.max_steps);
}

}  // namespace stemloop::pipeline
