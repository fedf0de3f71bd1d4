#pragma once

#include <grpcpp/alarm.h>
#include <grpcpp/completion_queue.h>

#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "service/api/stream.h"
#include "service/grpc/forwarder.h"
#include "service/grpc/senders.h"
#include "storage/mutex.h"

namespace rung::service {

// What a completion queue's tags point to.
using Event = std::function<void(bool ok)>;

// A completion queue and its thread. A call stays on the loop that accepted it, so needs no lock.
class EventLoop {
 public:
  // Keeps the loop running for as long as a call exists.
  class Hold {
   public:
    explicit Hold(EventLoop& loop) : loop_(loop) { loop_.AddHolds(1); }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { loop_.AddHolds(-1); }

   private:
    EventLoop& loop_;
  };

  using Timers = std::multimap<std::chrono::steady_clock::time_point, std::function<void()>>;

  explicit EventLoop(std::unique_ptr<grpc::ServerCompletionQueue> queue);
  // Waits for every call to end. Shut the server down first.
  ~EventLoop();

  grpc::ServerCompletionQueue* queue() const { return queue_.get(); }
  // These are for the loop's own thread.
  absl::flat_hash_set<Stream*>& open_streams() { return open_streams_; }
  Senders& senders() { return senders_; }
  // Null on a lone server.
  std::unique_ptr<Forwarder>& forwarder() { return forwarder_; }
  // Runs `task` after `delay`, plus up to 0.4% of it and the millisecond or two by which gRPC
  // rounds. The timer may be cancelled until then.
  Timers::iterator After(Duration delay, std::function<void()> task);
  void Cancel(Timers::iterator timer) { timers_.erase(timer); }

  // Runs `task` on the loop's thread, never inline. Thread-safe, for a caller with a Hold.
  void Post(std::function<void()> task);

 private:
  using Tasks = std::vector<std::function<void()>>;

  void Run();
  // Runs the timers that are due, and returns the time until the next.
  gpr_timespec RunTimers();
  void RunLocalTasks();
  void AddHolds(int change);

  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  absl::flat_hash_set<Stream*> open_streams_;
  Senders senders_;
  std::unique_ptr<Forwarder> forwarder_;
  Tasks local_tasks_;
  Tasks running_tasks_;
  Timers timers_;  // Not gRPC's alarms, which ring on threads of their own and start more of them.

  Mutex mutex_;
  Tasks remote_tasks_ ABSL_GUARDED_BY(mutex_);  // The alarm is set whenever there are any.
  grpc::Alarm alarm_ ABSL_GUARDED_BY(mutex_);
  int holds_ ABSL_GUARDED_BY(mutex_) = 1;  // One is the loop's own, until its destructor.

  Event on_alarm_;
  std::jthread thread_;
};

}  // namespace rung::service
