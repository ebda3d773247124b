#include "lm/embedder.hpp"

#include <ATen/core/grad_mode.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "core/error.hpp"
#include "lm/encoder.hpp"
#include "lm/windows.hpp"

namespace stemloop::lm {
namespace {

// Tokens in one pass: enough to keep the matrix products at full speed.
constexpr int64_t kCpuTokenBudget = 2048, kGpuTokenBudget = 32768;

struct Piece {
  Window window;
  seq::Embedding* embedding;
};

void embed_together(const Encoder& encoder, std::span<const Piece> pieces, at::Device device) {
  std::vector<Tokens> tokens;
  for (const auto& [window, embedding] : pieces) {
    const std::string_view sequence = embedding->sequence;
    tokens.push_back(tokenise(sequence.substr(window.start, window.length)));
  }
  const Tensor hidden = encoder(pack(tokens, device)).cpu().contiguous();
  if (!std::isfinite(hidden.sum().item<float>())) {
    throw Error("the language model ", pieces[0].embedding->model,
                " gave values that are not finite; import or train its file again");
  }
  const int64_t width = hidden.size(1);
  const auto* rows = hidden.const_data_ptr<float>();
  for (const auto& [window, embedding] : pieces) {
    std::copy_n(rows + ((1 + window.keep_from - window.start) * width),
                (window.keep_to - window.keep_from) * width,
                embedding->rows.begin() + (window.keep_from * width));
    rows += (window.length + 2) * width;
  }
}

}  // namespace

Embedder::Embedder(const io::Safetensors& file, const ops::Runtime& runtime)
    : model_(weights::describe_language_model(file)), device_(runtime.device) {
  const at::NoGradGuard no_gradients;
  const nn::NamedTensors tensors = nn::map_tensors(file);
  encoder_ = std::make_shared<const Encoder>(nn::Scope(tensors, runtime), model_.architecture);
}

std::vector<seq::Embedding> Embedder::embed(const std::vector<std::string>& sequences) const {
  const at::NoGradGuard no_grad;
  const int64_t width = model_.architecture.width;
  std::vector<seq::Embedding> embeddings(sequences.size());
  std::vector<Piece> pieces;
  for (size_t i = 0; i < sequences.size(); ++i) {
    const int64_t length = std::ssize(sequences[i]);
    embeddings[i] = {sequences[i], model_.name, model_.hash, width,
                     std::vector<float>(length * width)};
    for (const Window& window : windows(length, model_.architecture.max_length)) {
      pieces.push_back({window, &embeddings[i]});
    }
  }
  std::ranges::stable_sort(pieces, {}, [](const Piece& piece) { return piece.window.length; });

  const int64_t budget = device_.is_cpu() ? kCpuTokenBudget : kGpuTokenBudget;
  for (auto first = pieces.begin(); first != pieces.end();) {
    auto last = first;
    for (int64_t tokens = 0; last != pieces.end() && tokens < budget; ++last) {
      tokens += last->window.length + 2;
    }
    embed_together(*encoder_, {first, last}, device_);
    first = last;
  }
  return embeddings;
}

}  // namespace stemloop::lm
