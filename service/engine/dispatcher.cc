#include "service/engine/dispatcher.h"

#include <algorithm>
#include <span>

#include "core/container/prefetch.h"

namespace rung::service {
namespace {

// An operation starts only with this much room. As it may overdraw by one item of up to 1 MiB, this
// is what keeps a reply with a budget of 3 MiB, and errors for the rest, under 4 MiB.
constexpr size_t kLeastReplyRoom = 512 << 10;

// For the first window of `operations`. A lone lookup has no other to overlap its misses with.
void PrefetchFor(std::span<Operation* const> operations, const Keyspace& keyspace) {
  if (operations.size() < 2) return;
  absl::InlinedVector<Hint, kPrefetchWindow> hints;
  for (Operation* operation : operations.first(std::min(operations.size(), kPrefetchWindow))) {
    if (const std::optional<Hint> hint = operation->hint()) hints.push_back(*hint);
  }
  keyspace.Prefetch(hints);
}

}  // namespace

Dispatcher::Dispatcher(Keyspace& keyspace) : keyspace_(keyspace) {
  keyspace_.OnKeyChanged([this](std::string_view key) { waiters_.Signal(key); });
}

void Dispatcher::Start(Request& request) {
  if (draining_) return completions_.push_back({&request, ShuttingDown()});
  const Outcome outcome = Attempt(request);
  if (outcome == Outcome::kUnfinished) unfinished_.push_back(&request);
  if (outcome == Outcome::kUnsatisfied) {
    const SteadyTime now = keyspace_.now().steady;
    waiters_.Park(request, now + std::min(request.wait, SteadyTime::max() - now));
  }
  ServeWaiters();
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

void Dispatcher::Drain() {
  draining_ = true;
  while (waiters_.size() > 0) {
    unfinished_.push_back(&waiters_.Earliest());
    waiters_.Unpark(waiters_.Earliest());
  }
  for (Request* request : unfinished_) completions_.push_back({request, ShuttingDown()});
  unfinished_.clear();
  while (StartHeld()) {
  }
}

void Dispatcher::Inspect(absl::FunctionRef<void(Keyspace&)> look) {
  look(keyspace_);
  keyspace_.Settle();
  ServeWaiters();
}

Deadlines Dispatcher::NextDeadlines() const {
  const SteadyTime own =
      unfinished_.empty() ? waiters_.earliest_deadline() : keyspace_.now().steady;
  return Earliest(keyspace_.NextDeadlines(), {.steady = own});
}

bool Dispatcher::RunDue() {
  if (!NextDeadlines().ReachedBy(keyspace_.now())) return false;
  keyspace_.RunTimer();
  ServeWaiters();
  if (waiters_.earliest_deadline() <= keyspace_.now().steady) {
    Request& request = waiters_.Earliest();
    waiters_.Unpark(request);
    Finish(request);
  }
  if (!unfinished_.empty()) {
    Request& request = *unfinished_.front();
    unfinished_.pop_front();
    Start(request);
  }
  return true;
}

Dispatcher::Outcome Dispatcher::Attempt(Request& request) {
  if (request.repeatable != nullptr) {
    const auto first_reply = keyspace_.receipts().Find(request.repeatable->id());
    if (!first_reply.ok() || first_reply->has_value()) {
      if (first_reply.ok()) request.repeatable->Repeat(**first_reply);
      completions_.push_back({&request, first_reply.status()});
      return Outcome::kFinished;
    }
  }
  if (request.guard != nullptr) {
    request.guard->Run(keyspace_, request.reply_budget);
    if (!request.guard->status().ok()) {
      completions_.push_back({&request, request.guard->status()});
      return Outcome::kFinished;
    }
  }
  RunOperations(request);
  if (request.operations.size() == 1) {
    Operation& lone = *request.operations.front();
    if (lone.Continue()) return Outcome::kUnfinished;
    if (request.wait > Duration::zero() && lone.Unsatisfied()) return Outcome::kUnsatisfied;
  }
  Finish(request);
  return Outcome::kFinished;
}

void Dispatcher::RunOperations(Request& request) {
  size_t room = request.reply_budget;
  for (size_t i = 0; i < request.operations.size(); ++i) {
    if (i % kPrefetchWindow == 0) PrefetchFor(request.operations.subspan(i), keyspace_);
    Operation* operation = request.operations[i];
    if (room < kLeastReplyRoom) {
      operation->Refuse(absl::ResourceExhaustedError("reply full; send this again"));
      continue;
    }
    size_t used = operation->Run(keyspace_, room);
    // Nothing may come between the operations of a batch, so there the slices run back to back.
    while (request.operations.size() > 1 && operation->Continue()) {
      used = operation->Run(keyspace_, room);
    }
    room -= std::min(room, used);
  }
}

void Dispatcher::Finish(Request& request) {
  if (request.repeatable != nullptr) {
    if (const auto reply = request.repeatable->FirstReply()) {
      keyspace_.receipts().Add(request.repeatable->id(), *reply, keyspace_.now().wall);
    }
  }
  completions_.push_back({&request, absl::OkStatus()});
}

void Dispatcher::ServeWaiters() {
  while (const std::optional<std::string> key = waiters_.TakeSignalledKey()) {
    ServeLine(*key, Waiters::kTakers);
    ServeLine(*key, Waiters::kObservers);
  }
}

void Dispatcher::ServeLine(std::string_view key, Waiters::Line line) {
  Waiters::Ticket ticket = 0;
  while (Request* request = waiters_.Next(key, line, ticket)) {
    if (line == Waiters::kTakers) {
      const Value* value = keyspace_.FindAny(key);
      const std::optional<ValueType> type = value ? std::optional(value->type()) : std::nullopt;
      keyspace_.Settle();
      if (!type) return;
      if (type != request->operations.front()->TakesFrom()) continue;
      request->operations.front()->SetTakers(waiters_.Length(key, line));
    }
    if (Attempt(*request) == Outcome::kFinished) {
      waiters_.Unpark(*request);
    } else if (line == Waiters::kTakers) {
      return;  // There is nothing for those behind it either.
    }
  }
}

}  // namespace rung::service
