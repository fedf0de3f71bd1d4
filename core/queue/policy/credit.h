#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <utility>

#include "core/base/time.h"

namespace rung {

// How much more may be leased to the worker on one stream.
//
// A worker whose leases keep running out is rested, for longer each time, until it sends a message
// or a lease of its ends in another way. Otherwise a frozen worker would take the same tasks again
// and again, until they were dead. A rest always ends, since a worker that reports by other calls
// may have nothing to say on its stream.
//
// Only commands and queues use it, so it needs no lock beyond the keyspace's.
class Credit {
 public:
  enum class State : uint8_t { kAvailable, kSpent, kResting, kStopped };

  // What a worker can say, besides that it is alive.
  struct Message {
    size_t max_tasks = 0;      // Zero keeps the limit.
    bool stop = false;         // Lease no more, for good.
    bool half_closed = false;  // It can say no more, so its silence is not held against it.
  };

  // After a Poll that finds no credit, `wake` is called once, when that answer no longer holds;
  // the end of a rest is the exception, and is for the caller to time. It must not run a command.
  Credit(size_t max_tasks, size_t max_bytes, std::function<void()> wake)
      : max_tasks_(max_tasks), max_bytes_(max_bytes), wake_(std::move(wake)) {}

  State Poll(SteadyTime now);
  // While kAvailable, both are above zero.
  size_t free_tasks() const { return max_tasks_ - tasks_; }
  size_t free_bytes() const { return max_bytes_ - bytes_; }
  SteadyTime rest_end() const { return rest_end_; }

  void OnMessage(const Message& message);
  void OnLeased(size_t payload_bytes);
  // Each lease ends with one of these two.
  void OnLeaseEnded(size_t payload_bytes);
  void OnLeaseRanOut(size_t payload_bytes, Duration lease, SteadyTime now);

 private:
  State state() const;
  void Refund(size_t payload_bytes);
  void EndRests();
  void WakeIfChanged();

  size_t max_tasks_;
  const size_t max_bytes_;
  size_t tasks_ = 0;  // In flight.
  size_t bytes_ = 0;

  bool stopped_ = false;
  bool half_closed_ = false;
  bool resting_ = false;
  bool leased_since_rest_ = false;
  int rests_ = 0;  // Since the worker was last known to be alive.
  SteadyTime rest_end_;

  State polled_ = State::kAvailable;
  const std::function<void()> wake_;
};

}  // namespace rung
