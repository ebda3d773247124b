#include "train/reducer.hpp"

#include <torch/csrc/autograd/function.h>
#include <torch/csrc/autograd/variable.h>

#include <algorithm>
#include <numeric>
#include <unordered_set>
#include <utility>

#include "core/error.hpp"

namespace stemloop::train {
namespace {

namespace autograd = torch::autograd;

// Enough buckets to overlap, each large enough to hide the latency of a call.
constexpr size_t kFewestBuckets = 8, kSmallestBucket = 64 << 10, kLargestBucket = 25 << 20;

std::unordered_set<const autograd::Node*> nodes_behind(const Tensor& loss) {
  if (!loss.requires_grad()) return {};
  std::vector<const autograd::Node*> pending{autograd::impl::gradient_edge(loss).function.get()};
  std::unordered_set<const autograd::Node*> seen{pending[0]};
  while (!pending.empty()) {
    const autograd::Node* node = pending.back();
    pending.pop_back();
    for (const autograd::Edge& edge : node->next_edges()) {
      if (edge.function && seen.insert(edge.function.get()).second) {
        pending.push_back(edge.function.get());
      }
    }
  }
  return seen;
}

}  // namespace

struct Reducer::Hook : autograd::PostAccumulateGradHook {
  Hook(Reducer& reducer, size_t index) : reducer(reducer), index(index) {}
  void operator()(const Tensor& /*parameter*/) override { reducer.on_gradient(index); }

  Reducer& reducer;
  size_t index;
};

Reducer::Reducer(std::vector<Tensor> parameters, Tensor arrival, StartSum start_sum)
    : parameters_(std::move(parameters)),
      arrival_(std::move(arrival)),
      start_sum_(std::move(start_sum)),
      bucket_of_(parameters_.size()) {
  for (size_t i = 0; i < parameters_.size(); ++i) {
    autograd::impl::set_post_acc_grad_hooks(parameters_[i], std::make_unique<Hook>(*this, i));
  }
}

Reducer::~Reducer() {
  for (const Tensor& parameter : parameters_) {
    autograd::impl::set_post_acc_grad_hooks(parameter, nullptr);
  }
}

void Reducer::fill_buckets() {
  std::vector<size_t> order(parameters_.size());
  std::iota(order.begin(), order.end(), 0);
  const auto* arrival = arrival_.const_data_ptr<float>();
  std::ranges::stable_sort(order, {}, [&](size_t i) { return arrival[i]; });

  size_t total = 0;
  for (const Tensor& parameter : parameters_) total += parameter.nbytes();
  const size_t capacity = std::clamp(total / kFewestBuckets, kSmallestBucket, kLargestBucket);
  buckets_.clear();
  size_t filled = capacity;
  for (const size_t i : order) {
    if (filled >= capacity) {
      buckets_.emplace_back();
      filled = 0;
    }
    filled += parameters_[i].nbytes();
    bucket_of_[i] = buckets_.size() - 1;
    buckets_.back().members.push_back(i);
    buckets_.back().awaited += awaited_[i] ? 1 : 0;
  }
}

void Reducer::backward(const Tensor& loss) {
  // A parameter that this pass will not reach is complete already, and holds up no bucket.
  const auto nodes = nodes_behind(loss);
  awaited_.clear();
  for (const Tensor& parameter : parameters_) {
    awaited_.push_back(nodes.contains(autograd::impl::try_get_grad_accumulator(parameter).get()));
  }
  used_.assign(parameters_.size(), false);
  arrived_.clear();
  started_ = 0;
  fill_buckets();

  start_complete_buckets();
  reducing_ = true;
  if (loss.requires_grad()) loss.backward();
  reducing_ = false;

  // A function in the graph may have returned no gradient for its input.
  for (Bucket& bucket : buckets_) bucket.awaited = 0;
  start_complete_buckets();
  for (Bucket& bucket : buckets_) std::exchange(bucket.wait, nullptr)();
  agree_on_use();
}

void Reducer::on_gradient(size_t index) {
  if (!reducing_) return;
  if (!awaited_[index]) throw Error("a gradient came twice, or from outside the loss's graph");
  awaited_[index] = false;
  arrived_.push_back(index);
  --buckets_[bucket_of_[index]].awaited;
  start_complete_buckets();
}

// In order, because every process must make the same calls in the same order.
void Reducer::start_complete_buckets() {
  for (; started_ < buckets_.size() && buckets_[started_].awaited == 0; ++started_) {
    Bucket& bucket = buckets_[started_];
    std::vector<Tensor> pieces;
    for (const size_t i : bucket.members) {
      const Tensor& gradient = parameters_[i].grad();
      used_[i] = gradient.defined();
      pieces.push_back((used_[i] ? gradient : at::zeros_like(parameters_[i])).reshape({-1}));
    }
    const Tensor flat = at::cat(pieces);
    // The gradients become views of the bucket, so they are held only once.
    int64_t offset = 0;
    for (const size_t i : bucket.members) {
      const Tensor& parameter = parameters_[i];
      parameter.mutable_grad() = flat.narrow(0, offset, parameter.numel()).view(parameter.sizes());
      offset += parameter.numel();
    }
    bucket.wait = start_sum_(flat);
  }
}

void Reducer::agree_on_use() {
  // Summed over the processes: had a gradient, saw it arrive, and when.
  Tensor tally = at::zeros({std::ssize(parameters_), 3});
  auto mine = tally.accessor<float, 2>();
  for (int64_t i = 0; i < tally.size(0); ++i) mine[i][0] = used_[i] ? 1 : 0;
  for (size_t position = 0; position < arrived_.size(); ++position) {
    const auto i = static_cast<int64_t>(arrived_[position]);
    mine[i][1] = 1;
    mine[i][2] = static_cast<float>(position) / static_cast<float>(arrived_.size());
  }
  tally = tally.to(parameters_[0].device());
  start_sum_(tally)();
  tally = tally.cpu();

  const auto all = tally.accessor<float, 2>();
  auto* arrival = arrival_.data_ptr<float>();
  for (int64_t i = 0; i < tally.size(0); ++i) {
    if (all[i][0] == 0) parameters_[i].mutable_grad().reset();
    if (all[i][1] > 0 && arrival[i] == kNotSeen) arrival[i] = all[i][2] / all[i][1];
  }
}

}  // namespace stemloop::train
