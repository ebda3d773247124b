#include "fold/draws.hpp"

#include <ATen/Parallel.h>

#include <algorithm>

namespace stemloop::fold {

SeededDraws::SeededDraws(const Random& random, const weights::Sampling& sampling)
    : random_(random), sampling_(sampling) {}

Random SeededDraws::stream(const std::string& name, int64_t step, int64_t sample) const {
  return random_.fork(name).fork(static_cast<uint64_t>(step)).fork(static_cast<uint64_t>(sample));
}

Tensor SeededDraws::normal(const std::string& name, int64_t step, at::IntArrayRef shape) const {
  Tensor values = at::empty(shape);
  const int64_t samples = shape[0] * shape[1];
  const int64_t each = values.numel() / samples;
  auto* data = values.data_ptr<float>();
  at::parallel_for(0, samples, 1 + 4096 / each, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      stream(name, step, i).fill_normal({data + i * each, static_cast<size_t>(each)});
    }
  });
  return values;
}

Tensor SeededDraws::rotations(const std::string& name, int64_t step, int64_t batch,
                              int64_t samples) const {
  Tensor matrices = at::empty({batch, samples, 3, 3});
  for (int64_t i = 0; i < batch * samples; ++i) {
    std::ranges::copy(stream(name, step, i).rotation(), matrices.data_ptr<float>() + 9 * i);
  }
  return matrices;
}

Tensor SeededDraws::reference_shifts(int64_t residues) const {
  Random random = stream("ref_translation", kNoStep);
  Tensor shifts = at::empty({residues, 3});
  std::generate_n(shifts.data_ptr<float>(), shifts.numel(),
                  [&] { return static_cast<float>(2 * random.uniform() - 1); });
  return shifts;
}

Tensor SeededDraws::msa_rows(int cycle, int64_t depth) const {
  Random random = stream("msa_rows", cycle);
  const int64_t fewest = std::min<int64_t>(sampling_.msa_min_rows, depth);
  const int64_t count = fewest + random.below(depth - fewest + 1);
  std::vector<int64_t> rows = random.permutation(depth);
  rows.resize(std::min<int64_t>(count, sampling_.msa_max_rows));
  return at::tensor(rows);
}

Tensor SeededDraws::recycle_keep(int cycle, at::IntArrayRef shape) const {
  if (stream("recycle_dropout", kNoStep).uniform() >= sampling_.recycle_dropout_chance) return {};
  Tensor keep = at::empty(shape, at::kBool);
  const int64_t each = keep.numel() / shape[1];
  auto* data = keep.data_ptr<bool>();
  at::parallel_for(0, shape[1], 1, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      Random random = stream("recycle_keep", cycle, row);
      std::generate_n(data + row * each, each, [&] { return random.uniform() >= kRecycleDropout; });
    }
  });
  return keep;
}

}  // namespace stemloop::fold
