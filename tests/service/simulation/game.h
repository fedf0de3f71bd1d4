#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <string>

#include "absl/status/status.h"
#include "core/queue/policy/credit.h"
#include "core/queue/tasks/task.h"
#include "tests/service/simulation/server.h"

namespace rung::service::simulation {

// A game's clients, which behave as the docs advise, and remember what they were told:
//
// - Players add points at a steady rate, retrying with a request id.
// - One client adds points in numbered batches, and the network delivers each a second time, late.
// - Someone reads a board that no one writes.
// - A backend schedules rewards, and two workers pay them, each with its ack. One is on a stream,
//   and the other polls. A worker whose payment fails nacks the task.
class Game {
 public:
  // A delivery that a fault has lost comes back after this long.
  static constexpr Duration kLease = 4s;

  Game(Server& server, std::mt19937_64& random) : server_(server), random_(random) {}

  // Stores many idle boards, and starts the workers.
  void Open();
  // Sends the requests that have fallen due.
  void Play();
  void ScheduleRewards(int count, Duration delay = {});
  // Gives many keys one expiry.
  void ExpireKeysTogether(Duration after);
  // While false, Play sends only retries.
  void set_busy(bool busy) { busy_ = busy; }

  int64_t rewards_paid() const { return rewards_paid_; }
  // Reads of the quiet board that a leader did not answer at once.
  int64_t delayed_reads() const { return delayed_reads_; }
  // The age of the oldest score or reward that is still under way.
  Duration backlog() const;
  // With nothing under way: every point and every reward is there, once.
  absl::Status Audit();

 private:
  void AddPoint(const std::string& id);
  void SendBatch(uint64_t sequence, const std::string& name);
  void Schedule(const std::string& id, Duration delay);
  void ReadQuietBoard();
  void Stream();
  void Poll();
  void Pay(const Delivery& delivery);
  const std::string& Begin(std::string_view kind);
  // Sends it again if nothing ran or the outcome is unknown. Returns whether it will.
  bool Retry(const absl::Status& status, std::function<void()> again);

  Server& server_;
  std::mt19937_64& random_;
  bool busy_ = true;
  SteadyTime next_request_;
  std::shared_ptr<Credit> credit_;
  std::deque<std::function<void()>> retries_;
  std::deque<std::string> texts_;  // For the views in commands.
  std::map<std::string, SteadyTime, std::less<>> under_way_;

  uint64_t last_sequence_ = 0;
  bool batch_in_flight_ = false;
  int64_t points_ = 0;
  int64_t rewards_ = 0;
  int64_t rewards_paid_ = 0;
  int64_t delayed_reads_ = 0;
};

}  // namespace rung::service::simulation
