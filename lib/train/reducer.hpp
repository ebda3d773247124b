// Sums gradients over the processes, a bucket at a time, while the backward pass still runs.
// c10d::Reducer is not used: its buckets depend on when a process started, and with them the
// rounding, so a resumed run would differ from an unbroken one.
#pragma once

#include <functional>
#include <vector>

#include "ops/runtime.hpp"

namespace stemloop::train {

class Reducer {
 public:
  using StartSum = std::function<std::function<void()>(const Tensor&)>;  // As in Processes.

  // `arrival` is [parameters] on the CPU: how far into the backward pass each gradient was complete
  // when first seen, from 0 to 1, or kNotSeen. It orders the buckets, is updated here, and belongs
  // in a checkpoint.
  Reducer(std::vector<Tensor> parameters, Tensor arrival, StartSum start_sum);
  Reducer(const Reducer&) = delete;
  Reducer& operator=(const Reducer&) = delete;
  ~Reducer();

  static constexpr float kNotSeen = 2;

  // The step's last backward pass. Afterwards each parameter has the sum of all the processes'
  // gradients, or none if none of them had one.
  void backward(const Tensor& loss);

 private:
  struct Hook;
  struct Bucket {
    std::vector<size_t> members;
    size_t awaited = 0;
    std::function<void()> wait;
  };

  void fill_buckets();
  void on_gradient(size_t index);
  void start_complete_buckets();
  void agree_on_use();

  std::vector<Tensor> parameters_;
  Tensor arrival_;
  StartSum start_sum_;
  std::vector<Bucket> buckets_;
  std::vector<size_t> bucket_of_;

  // Of the pass under way.
  bool reducing_ = false;
  size_t started_ = 0;
  std::vector<bool> awaited_, used_;
  std::vector<size_t> arrived_;
};

}  // namespace stemloop::train
