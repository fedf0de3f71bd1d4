#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <thread>

#include "absl/container/flat_hash_set.h"
#include "core/base/time.h"
#include "service/calls/slow_clients.h"

namespace grpc {
class CompletionQueue;
}

namespace rung::service {

class Forwarder;
class Stream;

// What a completion queue's tags point to. Run a copy, since it may end the call that holds it.
using Event = std::function<void(bool ok)>;

// A thread that serves calls, for gRPC or for HTTP. A call stays on the loop that accepted it, so
// needs no lock. All but Post and Hold are for the loop's own thread.
class CallLoop {
 public:
  // Keeps the loop running for as long as a call exists.
  class Hold {
   public:
    explicit Hold(CallLoop& loop) : loop_(loop) { loop_.AddHolds(1); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { loop_.AddHolds(-1); }

   private:
    CallLoop& loop_;
  };

  using Timers = std::multimap<std::chrono::steady_clock::time_point, std::function<void()>>;

  CallLoop();
  virtual ~CallLoop();

  // Runs `task` on the loop's thread, never inline. Thread-safe, for a caller with a Hold.
  virtual void Post(std::function<void()> task) = 0;
  // A queue whose Events run on the loop's thread.
  virtual grpc::CompletionQueue* queue() = 0;

  // Runs `task` after `delay`, plus up to 0.4% of it and the millisecond or two by which a poll
  // rounds. The timer may be cancelled until then.
  Timers::iterator After(Duration delay, std::function<void()> task);
  void Cancel(Timers::iterator timer) { timers_.erase(timer); }

  absl::flat_hash_set<Stream*>& open_streams() { return open_streams_; }
  SlowClients& slow_clients() { return slow_clients_; }
  // Null on a lone server.
  std::unique_ptr<Forwarder>& forwarder() { return forwarder_; }

 protected:
  // Returns whether one was due.
  bool RunDueTimer();
  std::optional<std::chrono::nanoseconds> TimeToNextTimer() const;

 private:
  virtual void AddHolds(int change) = 0;

  absl::flat_hash_set<Stream*> open_streams_;
  SlowClients slow_clients_;
  std::unique_ptr<Forwarder> forwarder_;
  Timers timers_;  // Not gRPC's alarms, which ring on threads of their own and start more of them.
};

// A completion queue for a loop that does not poll one. A thread passes its Events to the loop.
class PolledQueue {
 public:
  explicit PolledQueue(CallLoop& loop);
  // Every Event must have come.
  ~PolledQueue();

  grpc::CompletionQueue* get() const { return queue_.get(); }

 private:
  std::unique_ptr<grpc::CompletionQueue> queue_;
  std::jthread thread_;
};

}  // namespace rung::service
