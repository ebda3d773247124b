#include "parity/language.hpp"

#include <ATen/core/grad_mode.h>

#include <cmath>
#include <vector>

#include "core/error.hpp"
#include "lm/encoder.hpp"
#include "seq/fasta.hpp"

namespace stemloop::parity {
namespace {

// Absolute. The bf16 figure is set for values of unit variance; the large models' logits are wider.
constexpr double kFp32Tolerance = 1e-4, kBf16Tolerance = 0.15;
constexpr int64_t kAttentionHead = 3;

// Every field of every case, from one packed batch.
nn::NamedTensors compute_fields(const io::Safetensors& model, const std::string& fasta,
                                const ops::Runtime& runtime) {
  std::vector<std::string> names;
  std::vector<lm::Tokens> cases;
  for (const seq::FastaRecord& record : seq::read_fasta(fasta)) {
    names.push_back(record.name);
    cases.push_back(lm::tokenise(record.sequence));
  }
  lm::Tokens masked = cases.front();
  for (const size_t position : {3, 8, 13, 18}) {
    if (position < masked.size()) masked[position] = lm::kMaskToken;
  }
  names.emplace_back("masked");
  cases.push_back(masked);

  const weights::LanguageArchitecture sizes = weights::describe_language_model(model).architecture;
  const nn::NamedTensors tensors = nn::map_tensors(model);
  const nn::Scope root(tensors, runtime);
  const lm::Batch batch = lm::pack(cases, runtime.device);
  std::vector<lm::BlockTrace> trace;
  const Tensor hidden = lm::Encoder(root, sizes)(batch, &trace);
  const Tensor logits = lm::MaskedTokenHead(root, sizes)(hidden);

  nn::NamedTensors fields;
  const int64_t head_size = sizes.width / sizes.heads;
  int64_t first = 0;
  for (size_t i = 0; i < cases.size(); ++i) {
    const int64_t length = std::ssize(cases[i]);
    const auto rows = [&](const Tensor& all) { return all.narrow(0, first, length).cpu(); };
    const auto head = [&](const Tensor& all) {
      return rows(all).narrow(1, kAttentionHead * head_size, head_size).to(at::kFloat);
    };
    // The fused attention never forms its probabilities, so they are rebuilt from its inputs.
    const Tensor scores = head(trace.back().queries).mm(head(trace.back().keys).t());
    fields[names[i] + ".attention"] = at::softmax(scores / std::sqrt(head_size), 1);
    fields[names[i] + ".tokens"] = rows(batch.tokens);
    fields[names[i] + ".hidden_layer1"] = rows(trace.front().output);
    fields[names[i] + ".hidden_final"] = rows(hidden);
    fields[names[i] + ".logits_tied"] = rows(logits);
    first += length;
  }
  return fields;
}

}  // namespace

void check_language_fixture(const io::Safetensors& model, const io::Safetensors& fixture,
                            const std::string& fasta, const ops::Runtime& runtime, Report& report) {
  const at::NoGradGuard no_grad;
  const nn::NamedTensors fields = compute_fields(model, fasta, runtime);
  const double tolerance = runtime.dtype == at::kFloat ? kFp32Tolerance : kBf16Tolerance;
  report.note("not compared: raw_tokens (not a target), logits (the output matrix is tied)");
  for (const auto& [name, expected] : nn::map_tensors(fixture)) {
    if (name.ends_with(".raw_tokens") || name.ends_with(".logits")) continue;
    if (!fields.contains(name)) {
      throw InputError(fixture.path(), name, " is not a field of any record of ", fasta);
    }
    if (name.ends_with(".tokens")) {
      report.exact(name, fields.at(name), expected);
    } else {
      report.absolute(name, fields.at(name), expected, tolerance);
    }
  }
}

}  // namespace stemloop::parity
