#pragma once

#include <deque>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/commit/write_marks.h"
#include "service/engine/limits.h"
#include "service/engine/request.h"
#include "service/engine/runner.h"
#include "service/engine/waiters.h"

namespace rung::service {

// A request whose Done is now owed.
struct Completion {
  Request* request;
  absl::Status status;
};
using Completions = absl::InlinedVector<Completion, 2>;

// Decides when each request runs, and when it is complete: its request id, its wait and its slices.
// It calls no Done itself, and like the keyspace it has no lock and no clock.
class Dispatcher {
 public:
  explicit Dispatcher(Keyspace& keyspace, const Limits& limits = {}, const Heap* heap = nullptr);

  size_t waiting() const { return waiters_.size(); }
  ClientMemory& client_memory() { return runner_.client_memory(); }
  WriteMarks& marks() { return marks_; }
  void set_standing(Standing standing) {
    standing_ = standing;
    keyspace_.set_passive(standing != Standing::kLeader);
  }

  // Runs a request, and then the waiters that it has given something to.
  void Start(Request& request);
  // Push-back: requests are held in order, without having run, until each is started.
  void Hold(Request& request);
  bool holding() const { return !held_.empty(); }
  // Starts the oldest. Returns whether there was one.
  bool StartHeld();
  void Cancel(Request& request);
  // Ends the waits of callers that have been revoked.
  void EndRevokedWaits();
  // Has RunDue try every waiter again, for what fell due while no timer ran.
  void RecheckWaiters() { waiters_.SignalAll(); }
  // Ends every wait, all sliced work and the requests that are held.
  void Interrupt(const absl::Status& why);
  // The same, and refuses requests from now on.
  void Drain();

  // Even a lookup may expire a key or close a season, so waiters are served afterwards.
  void Inspect(absl::FunctionRef<void(Keyspace&)> look);

  Deadlines NextDeadlines() const;
  // Does a little of what is due: a timer, the end of a wait, a slice. Returns whether any was.
  bool RunDue();

  Completions TakeCompletions() { return std::exchange(completions_, {}); }

 private:
  enum class Outcome { kFinished, kUnsatisfied, kUnfinished };

  Outcome Attempt(Request& request);
  void Park(Request& request);
  bool AnswerFromReceipt(Request& request);
  void Finish(Request& request);
  bool NeedsReceipt(const Request& request);
  bool HasRoomForReceipt();
  void ServeWaiters();
  bool ServeLine(std::string_view key, Waiters::Line line);

  Keyspace& keyspace_;
  const Limits limits_;
  Runner runner_;
  Waiters waiters_;
  WriteMarks marks_;
  std::deque<Request*> held_;
  std::deque<Request*> unfinished_;
  Completions completions_;
  Standing standing_ = Standing::kLeader;
  bool draining_ = false;
  bool changed_a_key_ = false;  // By the request that is running.
  size_t served_bytes_ = 0;     // Of replies, since ServeWaiters began.
  // The bytes of receipts that were added while memory was full, in the period that ends then.
  size_t overdraft_ = 0;
  SteadyTime overdraft_ends_ = SteadyTime::min();
};

}  // namespace rung::service
