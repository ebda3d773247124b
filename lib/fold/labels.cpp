#include "fold/labels.hpp"

#include <algorithm>
#include <numeric>

#include "fold/features.hpp"
#include "fold/geometry.hpp"

namespace stemloop::fold {
namespace {

constexpr int kFewestAtomsToMatch = 3;

// The mean squared distance from the prediction to a residue's labels taken in the given order.
double mismatch(const data::Example& example, const mol::Residue& residue,
                const std::vector<int>& order, const at::TensorAccessor<float, 2>& x) {
  double sum = 0;
  int count = 0;
  for (int i = 0; i < residue.atom_count; ++i) {
    const int source = residue.first_atom + order[i];
    if (example.resolved[source] == 0) continue;
    for (int axis = 0; axis < 3; ++axis) {
      const double difference = x[residue.first_atom + i][axis] - example.positions[source][axis];
      sum += difference * difference;
    }
    ++count;
  }
  return count < kFewestAtomsToMatch ? 0 : sum / count;
}

std::vector<int> best_order(const data::Example& example, const mol::Residue& residue,
                            const at::TensorAccessor<float, 2>& x) {
  std::vector<int> best(residue.atom_count);
  std::iota(best.begin(), best.end(), 0);
  double lowest = mismatch(example, residue, best, x);
  for (const std::vector<int>& order : residue.symmetries) {
    if (const double value = mismatch(example, residue, order, x); value < lowest) {
      lowest = value;
      best = order;
    }
  }
  return best;
}

}  // namespace

Labels Labels::to(at::Device device) const {
  const auto moved = [&](const Tensor& x) {
    return x.to(device, x.scalar_type(), device.is_cuda());
  };
  return {moved(positions), moved(resolved), moved(bonds), moved(resolution)};
}

Labels make_labels(const std::vector<data::Example>& examples) {
  std::vector<Tensor> positions;
  std::vector<Tensor> resolved;
  std::vector<Tensor> bonds;
  std::vector<float> resolutions;
  for (const data::Example& example : examples) {
    const at::ArrayRef<float> flat(example.positions.front().data(), 3 * example.positions.size());
    positions.push_back(pad_to_windows(at::tensor(flat).view({1, -1, 3})));
    resolved.push_back(pad_to_windows(at::tensor(example.resolved).unsqueeze(0).to(at::kBool)));
    std::vector<int64_t> ends{0, 0};
    for (const auto& [i, j] : example.complex.ligand_polymer_bonds) ends.insert(ends.end(), {i, j});
    bonds.push_back(at::tensor(ends).view({1, -1, 2}));
    resolutions.push_back(example.resolution);
  }
  return {pad_and_join(positions), pad_and_join(resolved), pad_and_join(bonds),
          at::tensor(resolutions)};
}

Labels match_symmetric_atoms(const Labels& labels, const std::vector<data::Example>& examples,
                             const Tensor& x) {
  const Tensor fitted =
      superpose(x, labels.positions.unsqueeze(1), labels.resolved).squeeze(1).cpu();
  Tensor sources = at::arange(x.size(2)).repeat({x.size(0), 1});
  const auto predicted = fitted.accessor<float, 3>();
  auto source = sources.accessor<int64_t, 2>();
  for (int64_t b = 0; b < x.size(0); ++b) {
    for (const mol::Residue& residue : examples[b].complex.residues) {
      const std::vector<int> order = best_order(examples[b], residue, predicted[b]);
      for (int i = 0; i < residue.atom_count; ++i) {
        source[b][residue.first_atom + i] = residue.first_atom + order[i];
      }
    }
  }
  sources = sources.to(x.device());
  Labels matched = labels;
  matched.positions = ops::take_rows(labels.positions.unsqueeze(1), sources).squeeze(1);
  matched.resolved = labels.resolved.gather(1, sources);
  return matched;
}

}  // namespace stemloop::fold
