#pragma once

#include <deque>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "service/engine/commit/backpressure.h"
#include "service/engine/commit/write_marks.h"
#include "service/engine/limits.h"
#include "service/engine/memory/memory_account.h"
#include "service/engine/request.h"
#include "service/engine/request_ids.h"
#include "service/engine/runner.h"
#include "service/engine/waiters.h"
#include "storage/store.h"

namespace rung::service {

// A request whose Done is now owed.
struct Completion {
  Request* request;
  absl::Status status;
};
using Completions = absl::InlinedVector<Completion, 2>;

// Decides when each request runs: at once, when the disk has caught up, when one of its keys
// changes, or slice by slice. It calls no Done itself, and like the keyspace it has no lock and no
// clock.
class Dispatcher {
 public:
  Dispatcher(Keyspace& keyspace, const Limits& limits, MemoryAccount& memory);

  size_t waiting() const { return waiters_.size(); }
  size_t held() const { return held_.size(); }
  WriteMarks& marks() { return marks_; }
  void set_authority(Authority authority) {
    authority_ = authority;
    keyspace_.set_passive(authority != Authority::kLeader);
  }
  // Null, if nothing is logged.
  void set_store(storage::Store* store) { store_ = store; }

  void Submit(Request& request);
  void Cancel(Request& request);
  // Ends the waits of callers that have been revoked.
  void EndRevokedWaits();
  // Has RunDue try every waiter again, for what fell due while no timer ran.
  void RecheckWaiters() { waiters_.SignalAll(); }
  // Ends every request that is waiting, held, or between two slices.
  void Interrupt(const absl::Status& why);
  // The same, and refuses requests from now on.
  void Drain();

  // Even a lookup may expire a key or close a season, so waiters are served afterwards.
  void Inspect(absl::FunctionRef<void(Keyspace&)> look);

  Deadlines NextDeadlines() const;
  // Does a little of each kind of work that is due: the end of a wait, a timer, deliveries, a
  // slice, a held request. Returns whether it did any. Work that would write stays due while the
  // disk is behind.
  bool RunDue();

  Completions TakeCompletions() { return std::exchange(completions_, {}); }

 private:
  enum class Outcome { kFinished, kUnsatisfied, kUnfinished };

  bool DiskBehind() const { return store_ != nullptr && !keyspace_.passive() && store_->full(); }
  // Runs a request, and then the waiters that it has given something to.
  void Start(Request& request);
  Outcome Attempt(Request& request);
  // Refuses a request that may not run, or run any further.
  absl::Status Admit(const Request& request) const;
  void Park(Request& request);
  bool EndExpiredWait();
  void RunNextSlice();
  void Complete(Request& request, absl::Status status) {
    completions_.push_back({&request, std::move(status)});
  }
  void ServeWaiters();
  bool ServeLine(std::string_view key, Waiters::Line line);

  Keyspace& keyspace_;
  const Limits limits_;
  storage::Store* store_ = nullptr;
  Runner runner_;
  RequestIds request_ids_;
  Waiters waiters_;
  WriteMarks marks_;
  Backpressure held_;
  std::deque<Request*> unfinished_;
  Completions completions_;
  Authority authority_ = Authority::kLeader;
  bool draining_ = false;
  bool changed_a_key_ = false;  // By the request that is running.
  size_t served_bytes_ = 0;     // Of replies, since ServeWaiters began.
};

}  // namespace rung::service
