#include "nn/low_rank.hpp"

#include <string_view>

namespace stemloop::nn {
namespace {

constexpr std::string_view kUp = ".low_rank_up", kDown = ".low_rank_down";

}  // namespace

bool add_low_rank(NamedTensors& parameters, const std::string& name, int64_t rank,
                  const Random& random) {
  const Tensor matrix = parameters.at(name);
  if (matrix.dim() != 2 || rank * (matrix.size(0) + matrix.size(1)) >= matrix.numel()) return false;
  const weights::Layout factors{
      {name + std::string(kUp), {matrix.size(0), rank}, weights::Start::kZeros},
      {name + std::string(kDown), {rank, matrix.size(1)}, weights::Start::kFanIn}};
  parameters.merge(trainable_tensors(initial_tensors(factors, random), factors, matrix.device()));
  return true;
}

NamedTensors merge_low_rank(const NamedTensors& parameters) {
  NamedTensors merged;
  for (const auto& [name, value] : parameters) {
    if (name.ends_with(kUp) || name.ends_with(kDown)) continue;
    const auto up = parameters.find(name + std::string(kUp));
    merged[name] = up == parameters.end()
                       ? value
                       : at::addmm(value, up->second, parameters.at(name + std::string(kDown)));
  }
  return merged;
}

}  // namespace stemloop::nn
