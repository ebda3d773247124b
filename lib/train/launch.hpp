// This process's place among those that torchrun or srun started, from their variables.
#pragma once

#include <functional>
#include <optional>
#include <string>

namespace stemloop::train {

constexpr const char* kLoopback = "127.0.0.1";

struct Launch {
  int rank = 0, count = 1;
  int local_rank = 0, local_count = 1;  // On this host.
  std::string leader_host, store_host;  // They differ only if the launcher serves the store.
  int port = 0;                         // The store's; 0 for any free one.
  bool launcher_serves_store = false;
  bool slurm = false;
  int host_cpus = 0;  // Those of all the job's processes on this host; 0 if the launcher is silent.
  int task_cpus = 0;  // Those of this process, likewise.
  int join_seconds = 300;

  [[nodiscard]] bool one_host() const { return local_count == count; }
  [[nodiscard]] int threads(int available_cpus) const;
  [[nodiscard]] int gpu(int visible_gpus) const;  // Throws UsageError if there are too few.
};

using Environment = std::function<const char*(const char* name)>;  // As std::getenv.

// Nothing for a plain command. Throws UsageError for variables that make no sense.
std::optional<Launch> read_launch(const Environment& environment);

}  // namespace stemloop::train
