#include "train/loader.hpp"

#include <ATen/Parallel.h>

#include <algorithm>

namespace stemloop::train {
namespace {

constexpr int kFewestAhead = 2, kMostAhead = 4;

// Otherwise each loading thread would start a team as large as the one that trains.
void keep_to_this_thread() {
  at::internal::lazy_init_num_threads();
#ifdef _OPENMP
  omp_set_num_threads(1);
#endif
}

}  // namespace

Loader::Loader(const Task& task, int64_t batch, const Processes& processes, int64_t first_step,
               int64_t end_step)
    : task_(task), step_(first_step), end_step_(end_step) {
  for (int64_t part = processes.rank(); part < batch; part += processes.count()) {
    share_.push_back(part);
  }
}

Part Loader::next() {
  look_ahead();
  Part part = ahead_.front().get();
  ahead_.pop_front();
  look_ahead();
  return part;
}

void Loader::look_ahead() {
  const int depth = std::clamp(at::get_num_threads(), kFewestAhead, kMostAhead);
  while (std::ssize(ahead_) < depth && step_ < end_step_) {
    ahead_.push_back(std::async(std::launch::async, [this, step = step_, part = share_[place_]] {
      keep_to_this_thread();
      return task_.load(step, part);
    }));
    if (++place_ == share_.size()) {
      place_ = 0;
      ++step_;
    }
  }
}

}  // namespace stemloop::train
