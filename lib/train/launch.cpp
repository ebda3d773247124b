#include "train/launch.hpp"

#include <algorithm>
#include <charconv>
#include <climits>
#include <cstdint>
#include <sstream>

#include "core/error.hpp"
#include "core/hash.hpp"
#include "core/text.hpp"

namespace stemloop::train {
namespace {

constexpr int kHighestPort = 65535;
constexpr int kTorchPort = 29500;

struct Variables {
  const Environment& environment;

  [[nodiscard]] std::string text(const char* name) const {
    const char* value = environment(name);
    return value == nullptr ? "" : std::string(trim(value));
  }

  [[nodiscard]] bool has(const char* name) const { return !text(name).empty(); }

  [[nodiscard]] int number(const char* name, int otherwise, int lowest,
                           int highest = INT_MAX) const {
    const std::string digits = text(name);
    if (digits.empty()) return otherwise;
    int value = 0;
    const char* end = digits.data() + digits.size();
    const auto [stop, failure] = std::from_chars(digits.data(), end, value);
    if (failure != std::errc() || stop != end || value < lowest || value > highest) {
      throw UsageError("the variable ", name, " is '", digits, "'; expected a whole number from ",
                       lowest, highest == INT_MAX ? "" : cat(" to ", highest));
    }
    return value;
  }
};

// "gpu[03-05,9],other" starts with gpu03.
std::string first_host(const std::string& list) {
  std::string host;
  bool in_range = false;
  bool skipping = false;
  for (const char c : list) {
    if (c == '[' || c == ']') {
      in_range = c == '[';
      skipping = false;
    } else if (in_range && (c == '-' || c == ',')) {
      skipping = true;
    } else if (c == ',') {
      break;
    } else if (!skipping) {
      host += c;
    }
  }
  return host;
}

// "2(x3),1" is two tasks on each of three nodes and one on the fourth.
int tasks_on_node(const std::string& list, int node, int otherwise) {
  std::istringstream groups(list);
  for (std::string group; std::getline(groups, group, ',');) {
    int tasks = 0;
    int nodes = 1;
    char bracket = 0;
    char times = 0;
    std::istringstream(group) >> tasks >> bracket >> times >> nodes;
    if (node < nodes) return std::max(tasks, 1);
    node -= nodes;
  }
  return otherwise;
}

Launch from_torchrun(const Variables& variables) {
  Launch launch;
  launch.count = variables.number("WORLD_SIZE", 1, 1);
  launch.rank = variables.number("RANK", 0, 0, launch.count - 1);
  launch.store_host = variables.text("MASTER_ADDR");
  launch.port = kTorchPort;
  launch.launcher_serves_store = variables.text("TORCHELASTIC_USE_AGENT_STORE") == "True";
  const bool loopback = launch.store_host == "localhost" || launch.store_host == kLoopback;
  launch.local_count =
      variables.number("LOCAL_WORLD_SIZE", loopback ? launch.count : 1, 1, launch.count);
  launch.local_rank = variables.number("LOCAL_RANK", launch.one_host() ? launch.rank : 0, 0);
  return launch;
}

Launch from_srun(const Variables& variables) {
  Launch launch;
  launch.slurm = true;
  launch.count = variables.number("SLURM_STEP_NUM_TASKS", 1, 1);
  launch.rank = variables.number("SLURM_PROCID", 0, 0, launch.count - 1);
  launch.local_rank = variables.number("SLURM_LOCALID", 0, 0);
  const int nodes = variables.number("SLURM_STEP_NUM_NODES", 1, 1);
  launch.local_count =
      tasks_on_node(variables.text("SLURM_STEP_TASKS_PER_NODE"),
                    variables.number("SLURM_NODEID", 0, 0), (launch.count + nodes - 1) / nodes);
  launch.store_host = variables.has("MASTER_ADDR")
                          ? variables.text("MASTER_ADDR")
                          : first_host(variables.text("SLURM_STEP_NODELIST"));
  // Steps that share a node seldom collide, and Linux hands out no port this low by itself.
  constexpr int kFirstPort = 15000;
  constexpr uint64_t kPorts = 14000;
  const std::string step = variables.text("SLURM_JOB_ID") + "." + variables.text("SLURM_STEP_ID");
  launch.port = kFirstPort + static_cast<int>(hash64(step) % kPorts);
  launch.host_cpus = variables.number("SLURM_CPUS_ON_NODE", 0, 1);
  launch.task_cpus = variables.number("SLURM_CPUS_PER_TASK", 0, 1);
  return launch;
}

}  // namespace

int Launch::threads(int available_cpus) const {
  // Slurm may have bound each task to its share already, so it is not divided again.
  const int share =
      task_cpus > 0 ? task_cpus : (host_cpus > 0 ? host_cpus : available_cpus) / local_count;
  return std::clamp(share, 1, available_cpus);
}

int Launch::gpu(int visible_gpus) const {
  if (local_rank < visible_gpus) return local_rank;
  if (slurm && visible_gpus == 1) return 0;  // --gpus-per-task=1
  throw UsageError("process ", rank, " is number ", local_rank, " on its host, which shows it ",
                   visible_gpus, " GPU", visible_gpus == 1 ? "" : "s",
                   "; start one process for each GPU, or give --device");
}

std::optional<Launch> read_launch(const Environment& environment) {
  const Variables variables{environment};
  Launch launch;
  if (variables.has("RANK") && variables.has("WORLD_SIZE")) {
    launch = from_torchrun(variables);
  } else if (variables.has("SLURM_STEP_NUM_TASKS") && !variables.has("SLURM_PTY_PORT")) {
    // A batch script also has SLURM_PROCID and SLURM_NTASKS, and the shell of `srun --pty` has the
    // step's variables too; neither has peers that run the same command.
    launch = from_srun(variables);
  } else {
    return std::nullopt;
  }
  launch.port = variables.number("MASTER_PORT", launch.port, 1, kHighestPort);
  launch.join_seconds = variables.number("STEMLOOP_JOIN_SECONDS", launch.join_seconds, 1, 86400);
  launch.leader_host = launch.one_host() ? kLoopback : launch.store_host;
  if (launch.count == 1) {
    launch.launcher_serves_store = false;
    launch.port = 0;
  }
  if (!launch.launcher_serves_store) launch.store_host = launch.leader_host;
  if (launch.store_host.empty()) {
    throw UsageError("this is one of ", launch.count,
                     " processes, but MASTER_ADDR is not set; set it to the host of process 0");
  }
  return launch;
}

}  // namespace stemloop::train
