#include "service/engine/dispatcher.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/reason.h"

namespace rung::service {
namespace {

// Of replies to takers that are served in slices.
constexpr size_t kDeliveryBytesPerSlice = 128 << 10;

// For a request that is ended between two slices, since `why` may promise that nothing ran.
absl::Status PartlyDone(const absl::Status& why) {
  return absl::IsUnavailable(why) ? ErrorFor(Reason::kInDoubt, why.message()) : why;
}

}  // namespace

Dispatcher::Dispatcher(Keyspace& keyspace, const Limits& limits, MemoryAccount& memory)
    : keyspace_(keyspace),
      limits_(limits),
      runner_(keyspace, memory),
      request_ids_(keyspace, memory) {
  keyspace_.OnKeyChanged([this](std::string_view key) {
    changed_a_key_ = true;
    key == Keyspace::kEveryKey ? waiters_.SignalAll() : waiters_.Signal(key);
    if (store_ != nullptr && keyspace_.journal().enabled()) marks_.Note(key);
  });
}

void Dispatcher::Submit(Request& request) {
  if (draining_ && !request.runs_while_draining) return Complete(request, ShuttingDown());
  if (!draining_ && held_.MustHold(request, DiskBehind())) return held_.Hold(request);
  Start(request);
}

void Dispatcher::Start(Request& request) {
  const Outcome outcome = Attempt(request);
  if (outcome == Outcome::kUnfinished) unfinished_.push_back(&request);
  if (outcome == Outcome::kUnsatisfied) Park(request);
  ServeWaiters();
}

absl::Status Dispatcher::Admit(const Request& request) const {
  if (request.caller->revoked) return TokenRevoked();
  return authority_ < request.needs ? NotLeader() : absl::OkStatus();
}

Dispatcher::Outcome Dispatcher::Attempt(Request& request) {
  const auto finish = [&](absl::Status status) {
    Complete(request, std::move(status));
    return Outcome::kFinished;
  };
  if (absl::Status status = Admit(request); !status.ok()) return finish(status);
  if (std::optional<absl::Status> status = request_ids_.AnswerRepeat(request)) {
    return finish(*status);
  }
  if (absl::Status status = request_ids_.CheckRoom(request); !status.ok()) return finish(status);

  changed_a_key_ = false;
  runner_.Run(request, store_);
  request.changed_a_key |= changed_a_key_;
  served_bytes_ += request.reply_bytes;
  if (request.operations.size() == 1) {
    Operation& lone = *request.operations.front();
    if (lone.Continue()) return Outcome::kUnfinished;
    if (request.wait > Duration::zero() && lone.Unsatisfied()) return Outcome::kUnsatisfied;
  }
  request_ids_.Remember(request, store_);
  return finish(absl::OkStatus());
}

void Dispatcher::Park(Request& request) {
  if (waiters_.size() >= limits_.waiters) {
    const std::string message = absl::StrFormat(
        "%d requests are waiting already; try again, or raise --max-waiters", waiters_.size());
    return Complete(request, ErrorFor(Reason::kBusy, message));
  }
  const SteadyTime now = keyspace_.now().steady;
  waiters_.Park(request, now + std::min(request.wait, SteadyTime::max() - now));
}

void Dispatcher::Cancel(Request& request) {
  // A held request would go on to wait, with no one left to cancel it.
  if (waiters_.Unpark(request) || held_.RemoveIfItWaits(request)) {
    Complete(request, absl::CancelledError());
  }
}

void Dispatcher::EndRevokedWaits() {
  for (Request* request : waiters_.All()) {
    if (!request->caller->revoked) continue;
    waiters_.Unpark(*request);
    Complete(*request, TokenRevoked());
  }
}

void Dispatcher::Interrupt(const absl::Status& why) {
  for (Request* request : waiters_.All()) {
    waiters_.Unpark(*request);
    Complete(*request, why);
  }
  for (Request* request : std::exchange(unfinished_, {})) Complete(*request, PartlyDone(why));
  while (!held_.empty()) {
    Request& request = held_.TakeOldest();
    if (draining_ && request.runs_while_draining) {
      Start(request);
    } else {
      Complete(request, why);
    }
  }
}

void Dispatcher::Drain() {
  draining_ = true;
  Interrupt(ShuttingDown());
}

void Dispatcher::Inspect(absl::FunctionRef<void(Keyspace&)> look) {
  look(keyspace_);
  keyspace_.Settle();
  ServeWaiters();
}

Deadlines Dispatcher::NextDeadlines() const {
  const bool busy = !unfinished_.empty() || !held_.empty() || waiters_.signalled();
  const SteadyTime own = busy ? keyspace_.now().steady : waiters_.earliest_deadline();
  return Earliest(keyspace_.NextDeadlines(), {.steady = own});
}

bool Dispatcher::RunDue() {
  if (!NextDeadlines().ReachedBy(keyspace_.now())) return false;
  if (DiskBehind()) return EndExpiredWait();
  keyspace_.RunTimer();
  ServeWaiters();
  EndExpiredWait();
  if (!unfinished_.empty()) RunNextSlice();
  if (!held_.empty()) Start(held_.TakeOldest());
  return true;
}

bool Dispatcher::EndExpiredWait() {
  if (waiters_.earliest_deadline() > keyspace_.now().steady) return false;
  Request& request = waiters_.Earliest();
  waiters_.Unpark(request);
  const std::optional<absl::Status> repeated = request_ids_.AnswerRepeat(request);
  if (!repeated) request_ids_.Remember(request, store_);
  Complete(request, repeated.value_or(absl::OkStatus()));
  return true;
}

void Dispatcher::RunNextSlice() {
  Request& request = *unfinished_.front();
  unfinished_.pop_front();
  const absl::Status status = Admit(request);
  status.ok() ? Start(request) : Complete(request, PartlyDone(status));
}

void Dispatcher::ServeWaiters() {
  served_bytes_ = 0;
  std::vector<std::string> postponed;
  while (const std::optional<std::string> key = waiters_.TakeSignalledKey()) {
    if (!ServeLine(*key, Waiters::kTakers)) postponed.push_back(*key);
    ServeLine(*key, Waiters::kObservers);
  }
  if (postponed.empty()) return;
  // The first is most likely the one that used up this slice, so it goes last.
  for (const std::string& key : postponed) {
    if (key != postponed.front()) waiters_.Signal(key);
  }
  waiters_.Signal(postponed.front());
}

// Returns false if the rest of the line has to wait for another slice.
bool Dispatcher::ServeLine(std::string_view key, Waiters::Line line) {
  Waiters::Ticket ticket = 0;
  while (Request* request = waiters_.Next(key, line, ticket)) {
    if (line == Waiters::kTakers) {
      const Value* value = keyspace_.FindAny(key);
      const std::optional<ValueType> type = value ? std::optional(value->type()) : std::nullopt;
      keyspace_.Settle();
      if (!type) break;
      const Taker taker = request->operations.front()->taker().value();
      if (type != taker.from) continue;
      if (taker.served_in_slices && served_bytes_ >= kDeliveryBytesPerSlice) return false;
      request->operations.front()->SetTakers(waiters_.Length(key, line));
    }
    if (Attempt(*request) == Outcome::kFinished) {
      waiters_.Unpark(*request);
    } else if (line == Waiters::kTakers) {
      break;  // There is nothing for those behind it either.
    }
  }
  return true;
}

}  // namespace rung::service
