#pragma once

#include <array>
#include <csignal>

namespace stemloop::train {

// While one exists, the signals by which schedulers and users end a job only leave a request.
class StopSignals {
 public:
  StopSignals();
  StopSignals(const StopSignals&) = delete;
  StopSignals& operator=(const StopSignals&) = delete;
  ~StopSignals();

  // A request stands until it is cleared: one that comes too late for a run stops the next.
  static bool received();
  static void clear();

 private:
  static constexpr std::array kSignals{SIGTERM, SIGUSR1, SIGINT};
  std::array<void (*)(int), kSignals.size()> previous_{};
};

}  // namespace stemloop::train
