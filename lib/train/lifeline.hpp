// An idle connection from each process to the leader. The kernel closes it when a process dies, so
// a death is known at once and by name, and a process that is only slow is never suspected.
#pragma once

#include <functional>
#include <future>
#include <string>
#include <thread>
#include <vector>

#include "train/launch.hpp"
#include "train/socket.hpp"

namespace stemloop::train {

// After a death, a process that has not ended within a few seconds is ended from another thread:
// nothing else can stop a long computation, or a collective that waits on a GPU.
class Lifeline {
 public:
  // The leader publishes an invitation and waits for the rest, who look it up until one works: a
  // launcher's store can hold that of an earlier attempt. Throws Error if the time runs out.
  Lifeline(const Launch& launch, const std::function<void(const std::string&)>& publish,
           const std::function<std::string()>& look_up, Deadline deadline);
  Lifeline(const Lifeline&) = delete;
  Lifeline& operator=(const Lifeline&) = delete;
  ~Lifeline();  // Waits until every process has come this far.

  [[nodiscard]] const std::string& attempt() const { return attempt_; }  // The same for all.

  // Why a collective failed: waits a moment for news of a death, and gives "" if there is none.
  [[nodiscard]] std::string explain_failure() const;

 private:
  void admit_followers(const Launch& launch, const Socket& listener, Deadline deadline);
  void join_leader(const Launch& launch, const std::function<std::string()>& look_up,
                   Deadline deadline);
  [[nodiscard]] std::string watch_followers() const;
  [[nodiscard]] std::string watch_leader() const;
  void tell_followers(const std::string& line) const;

  std::string attempt_;
  Socket leader_;                   // In a follower.
  std::vector<Socket> followers_;   // In the leader, by rank.
  std::vector<std::string> hosts_;  // By rank; a follower knows only the leader's.
  std::promise<std::string> report_death_;
  std::shared_future<std::string> death_ = report_death_.get_future();
  std::thread watcher_;
};

// What a follower says when the leader never answers.
std::string leader_is_absent(const Launch& launch);

}  // namespace stemloop::train
