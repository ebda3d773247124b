#include "fold/predictor.hpp"

#include <deque>

#include "fold/inference.hpp"

namespace stemloop::fold {

Predictor::Predictor(const io::Safetensors& file, const ops::Runtime& runtime)
    : model_(weights::describe_fold_model(file)), runtime_(runtime) {
  const at::NoGradGuard no_gradients;
  const nn::NamedTensors tensors = nn::map_tensors(file);
  network_ = std::make_shared<const Network>(Scope(tensors, runtime));
}

std::vector<mol::Prediction> Predictor::predict(const std::vector<Request>& requests,
                                                const weights::Sampling& sampling,
                                                int samples_at_once) const {
  std::deque<SeededDraws> draws;
  std::vector<InferenceTarget> targets;
  for (const Request& request : requests) {
    const Features features =
        featurize(request.complex, request.alignment, request.embeddings,
                  model_.architecture.lm_width, draws.emplace_back(request.random, sampling));
    targets.push_back({request.complex, features.to(runtime_.device), draws.back()});
  }
  return infer(*network_, targets, sampling, samples_at_once);
}

}  // namespace stemloop::fold
