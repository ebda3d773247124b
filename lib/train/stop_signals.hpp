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

  static bool received();

 private:
  static constexpr std::array kSignals{SIGTERM, SIGUSR1, SIGINT};
  std::array<void (*)(int), kSignals.size()> previous_{};
};

}  // namespace stemloop::train
