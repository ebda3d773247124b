#include "train/stop_signals.hpp"

#include <atomic>

namespace stemloop::train {
namespace {

std::atomic<bool> stop_requested = false;

void request_stop(int /*signal*/) { stop_requested = true; }

}  // namespace

StopSignals::StopSignals() {
  for (size_t i = 0; i < kSignals.size(); ++i) {
    previous_[i] = std::signal(kSignals[i], request_stop);
  }
}

StopSignals::~StopSignals() {
  for (size_t i = 0; i < kSignals.size(); ++i) std::signal(kSignals[i], previous_[i]);
}

bool StopSignals::received() { return stop_requested; }

void StopSignals::clear() { stop_requested = false; }

}  // namespace stemloop::train
