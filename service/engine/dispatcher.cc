#include "service/engine/dispatcher.h"

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "service/log/logging.h"

namespace rung::service {
namespace {

// Thousands of workers may be waiting for a million tasks, so they are served in slices of about
// this much. Blocking pops are not: as in Redis, no command may come between a write and those.
constexpr size_t kDeliveryBytesPerSlice = 128 << 10;

}  // namespace

Dispatcher::Dispatcher(Keyspace& keyspace, const Limits& limits, const Heap* heap)
    : keyspace_(keyspace), limits_(limits), runner_(keyspace, limits, heap) {
  keyspace_.OnWarning([](std::string_view message, std::string_view key) {
    static ThrottledLog log;
    log.Warn(message, {{"key", key}});
  });
  keyspace_.OnKeyChanged([this](std::string_view key) {
    changed_a_key_ = true;
    waiters_.Signal(key);
    if (keyspace_.journal().enabled()) marks_.Note(key);
  });
}

void Dispatcher::Start(Request& request) {
  if (draining_ && !request.runs_while_draining) {
    return completions_.push_back({&request, ShuttingDown()});
  }
  const Outcome outcome = Attempt(request);
  if (outcome == Outcome::kUnfinished) unfinished_.push_back(&request);
  if (outcome == Outcome::kUnsatisfied) Park(request);
  ServeWaiters();
}

void Dispatcher::Park(Request& request) {
  if (waiters_.size() >= limits_.waiters) {
    return completions_.push_back(
        {&request,
         ErrorFor(
             Reason::kBusy,
             absl::StrFormat("%d requests are waiting already; try again, or raise --max-waiters",
                             waiters_.size()))});
  }
  const SteadyTime now = keyspace_.now().steady;
  waiters_.Park(request, now + std::min(request.wait, SteadyTime::max() - now));
}

void Dispatcher::Hold(Request& request) { draining_ ? Start(request) : held_.push_back(&request); }

bool Dispatcher::StartHeld() {
  if (held_.empty()) return false;
  Request& request = *held_.front();
  held_.pop_front();
  Start(request);
  return true;
}

void Dispatcher::Cancel(Request& request) {
  // A held request would go on to wait, with no one left to cancel it.
  const auto held_waiter = [&](Request* held) {
    return held == &request && held->wait > Duration::zero();
  };
  if (waiters_.Unpark(request) || std::erase_if(held_, held_waiter) > 0) {
    completions_.push_back({&request, absl::CancelledError()});
  }
}

void Dispatcher::EndRevokedWaits() {
  for (Request* request : waiters_.All()) {
    if (!request->caller->revoked) continue;
    waiters_.Unpark(*request);
    completions_.push_back({request, TokenRevoked()});
  }
}

void Dispatcher::Interrupt(const absl::Status& why) {
  for (Request* request : waiters_.All()) {
    waiters_.Unpark(*request);
    completions_.push_back({request, why});
  }
  // `why` promises that nothing ran, which is not true of a request that is between two slices.
  for (Request* request : std::exchange(unfinished_, {})) {
    completions_.push_back({request, ErrorFor(Reason::kInDoubt, why.message())});
  }
  for (Request* request : std::exchange(held_, {})) completions_.push_back({request, why});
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
  const bool busy = !unfinished_.empty() || waiters_.signalled();
  const SteadyTime own = busy ? keyspace_.now().steady : waiters_.earliest_deadline();
  return Earliest(keyspace_.NextDeadlines(), {.steady = own});
}

bool Dispatcher::RunDue() {
  if (!NextDeadlines().ReachedBy(keyspace_.now())) return false;
  keyspace_.RunTimer();
  ServeWaiters();
  if (waiters_.earliest_deadline() <= keyspace_.now().steady) {
    Request& request = waiters_.Earliest();
    waiters_.Unpark(request);
    changed_a_key_ = false;
    if (!AnswerFromReceipt(request)) Finish(request);
  }
  if (!unfinished_.empty()) {
    Request& request = *unfinished_.front();
    unfinished_.pop_front();
    Start(request);
  }
  return true;
}

Dispatcher::Outcome Dispatcher::Attempt(Request& request) {
  if (request.caller->revoked) {
    completions_.push_back({&request, TokenRevoked()});
    return Outcome::kFinished;
  }
  if (standing_ < request.needs) {
    completions_.push_back({&request, NotLeader()});
    return Outcome::kFinished;
  }
  if (AnswerFromReceipt(request)) return Outcome::kFinished;
  if (request.repeatable != nullptr && !HasRoomForReceipt()) {
    completions_.push_back(
        {&request,
         ErrorFor(Reason::kOutOfMemory,
                  "memory is at its limit, with no room to remember more request ids; send "
                  "this without one, or raise --max-memory")});
    return Outcome::kFinished;
  }
  changed_a_key_ = false;
  served_bytes_ += runner_.Run(request);
  if (request.operations.size() == 1) {
    Operation& lone = *request.operations.front();
    if (lone.Continue()) return Outcome::kUnfinished;
    if (request.wait > Duration::zero() && lone.Unsatisfied()) return Outcome::kUnsatisfied;
  }
  Finish(request);
  return Outcome::kFinished;
}

// Returns whether the request's id has been seen, and so the request is complete.
bool Dispatcher::AnswerFromReceipt(Request& request) {
  if (request.repeatable == nullptr) return false;
  const auto first_reply = keyspace_.receipts().Find(request.repeatable->id());
  if (first_reply.ok() && !first_reply->has_value()) return false;
  if (first_reply.ok()) request.repeatable->Repeat(**first_reply);
  completions_.push_back({&request, first_reply.status()});
  return true;
}

void Dispatcher::Finish(Request& request) {
  if (request.repeatable != nullptr && NeedsReceipt(request)) {
    if (const auto reply = request.repeatable->FirstReply()) {
      keyspace_.receipts().Add(request.repeatable->id(), *reply, keyspace_.now().wall);
      if (runner_.MemoryFull()) overdraft_ += reply->size() + kMaxRequestIdBytes;
    }
  }
  completions_.push_back({&request, absl::OkStatus()});
}

// A request that changed nothing is safe to run again. So it gets no receipt where receipts would
// be a way to take memory: from a reader, or past the limit.
bool Dispatcher::NeedsReceipt(const Request& request) {
  if (request.caller->grant.role == Role::kRead) return false;
  return changed_a_key_ || !runner_.MemoryFull();
}

// Deletes and acks go on at the limit, with their request ids; but their receipts may overdraw it
// by only so much in the time that a receipt lasts.
bool Dispatcher::HasRoomForReceipt() {
  if (const SteadyTime now = keyspace_.now().steady; now >= overdraft_ends_) {
    overdraft_ = 0;
    overdraft_ends_ = now + Receipts::kLifetime;
  }
  return overdraft_ < limits_.memory / 8 || !runner_.MemoryFull();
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
      if (type != request->operations.front()->TakesFrom()) continue;
      if (type == ValueType::kQueue && served_bytes_ >= kDeliveryBytesPerSlice) return false;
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
