#include "train/lifeline.hpp"

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <random>
#include <sstream>

#include "core/log.hpp"
#include "core/text.hpp"

namespace stemloop::train {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kGreetingTime = 10s, kRetryTime = 100ms;
constexpr std::chrono::milliseconds kNewsTime = 2s, kGraceTime = 3s;
constexpr const char* kDone = "done";
constexpr const char* kJoinRemedy =
    "; check that every process starts and can reach the first one's host, or allow longer with "
    "STEMLOOP_JOIN_SECONDS";

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string death_of(size_t rank, const std::string& host) {
  return cat("process ", rank, " on ", host, " has died, so this one stops too; if it left no ",
             "message it was killed, perhaps for lack of memory. The same command continues from ",
             "the last checkpoint");
}

}  // namespace

std::string leader_is_absent(const Launch& launch) {
  return cat("process 0 did not answer at ", launch.store_host, ":", launch.port, " within ",
             launch.join_seconds, " s", kJoinRemedy);
}

Lifeline::Lifeline(const Launch& launch, const std::function<void(const std::string&)>& publish,
                   const std::function<std::string()>& look_up, Deadline deadline)
    : hosts_(launch.count) {
  if (launch.rank == 0) {
    std::random_device entropy;
    attempt_ = cat(std::hex, entropy(), entropy());
    const Socket listener = listen_on(0, launch.one_host());
    publish(cat(attempt_, " ", port_of(listener)));
    admit_followers(launch, listener, deadline);
    publish("");
  } else {
    join_leader(launch, look_up, deadline);
  }
  watcher_ = std::thread([this] {
    const std::string death = leader_ ? watch_leader() : watch_followers();
    if (death.empty()) return;
    tell_followers(death);
    report_death_.set_value(death);
    std::this_thread::sleep_for(kGraceTime);
    log::show_status("");
    log::error(death);
    std::_Exit(EXIT_FAILURE);
  });
}

Lifeline::~Lifeline() {
  if (leader_) send_line(leader_, kDone);
  watcher_.join();
  tell_followers(kDone);
}

std::string Lifeline::explain_failure() const {
  return death_.wait_for(kNewsTime) == std::future_status::ready ? death_.get() : "";
}

void Lifeline::admit_followers(const Launch& launch, const Socket& listener, Deadline deadline) {
  followers_.resize(launch.count);
  const auto give_up = [&](const std::string& reason) {
    tell_followers(reason);
    throw Error(reason);
  };
  for (int present = 1; present < launch.count;) {
    Socket socket = accept_from(listener, deadline);
    if (!socket) {
      constexpr size_t kMostNamed = 8;
      std::vector<std::string> absent;
      for (int rank = 1; rank < launch.count && absent.size() < kMostNamed; ++rank) {
        if (!followers_[rank]) absent.push_back(std::to_string(rank));
      }
      give_up(cat("only ", present, " of ", launch.count, " processes arrived within ",
                  launch.join_seconds, " s, and not number ", join(absent), kJoinRemedy));
    }
    std::istringstream greeting(receive_line(socket, Clock::now() + kGreetingTime).value_or(""));
    std::string attempt;
    int rank = 0;
    int count = 0;
    if (!(greeting >> attempt >> rank >> count) || attempt != attempt_) continue;
    if (count != launch.count || rank < 1 || rank >= count || followers_[rank]) {
      send_line(socket, cat(attempt_, " ", host_name()));
      followers_.push_back(std::move(socket));
      give_up(cat("an unexpected process calls itself number ", rank, " of ", count,
                  "; give each process its own RANK, and each job its own MASTER_PORT"));
    }
    greeting >> hosts_[rank];
    send_line(socket, cat(attempt_, " ", host_name()));
    followers_[rank] = std::move(socket);
    ++present;
  }
}

void Lifeline::join_leader(const Launch& launch, const std::function<std::string()>& look_up,
                           Deadline deadline) {
  for (; Clock::now() < deadline; std::this_thread::sleep_for(kRetryTime)) {
    int port = 0;
    if (!(std::istringstream(look_up()) >> attempt_ >> port)) continue;
    leader_ = connect_to(launch.leader_host, port);
    if (!leader_) continue;
    send_line(leader_, cat(attempt_, " ", launch.rank, " ", launch.count, " ", host_name()));
    std::string attempt;
    std::istringstream(receive_line(leader_, deadline).value_or("")) >> attempt >> hosts_[0];
    if (attempt == attempt_) return;
  }
  throw Error(leader_is_absent(launch));
}

// Both give "" once all is done, or else the news of a death.
std::string Lifeline::watch_followers() const {
  std::vector<const io::Descriptor*> working;
  working.reserve(followers_.size());
  for (const Socket& socket : followers_) working.push_back(socket.get());
  for (size_t done = 1; done < working.size(); ++done) {
    const size_t rank = *first_readable(working);
    if (receive_line(followers_[rank]) != kDone) return death_of(rank, hosts_[rank]);
    working[rank] = nullptr;
  }
  return "";
}

std::string Lifeline::watch_leader() const {
  const std::string news = receive_line(leader_).value_or(death_of(0, hosts_[0]));
  return news == kDone ? "" : news;
}

void Lifeline::tell_followers(const std::string& line) const {
  for (const Socket& socket : followers_) {
    if (socket) send_line(socket, line);
  }
}

}  // namespace stemloop::train
