#include "service/engine/dispatcher.h"

#include <algorithm>
#include <span>

#include "absl/strings/str_format.h"
#include "core/container/prefetch.h"

namespace rung::service {
namespace {

// An operation starts only with this much room. As it may overdraw by one item of up to 1 MiB, this
// is what keeps a reply with a budget of 3 MiB, and errors for the rest, under 4 MiB.
constexpr size_t kLeastReplyRoom = 512 << 10;
constexpr size_t kMostEffectBytes = 128 << 20;  // Of one request.

// For the first window of `operations`. A lone lookup has no other to overlap its misses with.
void PrefetchFor(std::span<Operation* const> operations, const Keyspace& keyspace) {
  if (operations.size() < 2) return;
  absl::InlinedVector<Hint, kPrefetchWindow> hints;
  for (Operation* operation : operations.first(std::min(operations.size(), kPrefetchWindow))) {
    if (const std::optional<Hint> hint = operation->hint()) hints.push_back(*hint);
  }
  keyspace.Prefetch(hints);
}

bool Grows(const Operation& operation) { return operation.info().growth == Growth::kGrows; }

// Returns how much of the reply that takes.
size_t RefuseOperation(Operation& operation, absl::Status status) {
  const size_t reply_bytes = kSmallReplyBytes + status.message().size();
  operation.Refuse(std::move(status));
  return reply_bytes;
}

}  // namespace

Dispatcher::Dispatcher(Keyspace& keyspace, const Limits& limits, const Heap* heap)
    : keyspace_(keyspace),
      limits_(limits),
      memory_(heap, limits.memory),
      client_memory_(limits.client_memory()) {
  keyspace_.OnKeyChanged([this](std::string_view key) {
    changed_a_key_ = true;
    waiters_.Signal(key);
  });
}

void Dispatcher::Start(Request& request) {
  if (draining_) return completions_.push_back({&request, ShuttingDown()});
  const Outcome outcome = Attempt(request);
  if (outcome == Outcome::kUnfinished) unfinished_.push_back(&request);
  if (outcome == Outcome::kUnsatisfied) Park(request);
  ServeWaiters();
}

void Dispatcher::Park(Request& request) {
  if (waiters_.size() >= limits_.waiters) {
    return completions_.push_back(
        {&request, absl::ResourceExhaustedError(absl::StrFormat(
                       "%d requests are waiting already; try again, or raise --max-waiters",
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

void Dispatcher::Drain() {
  draining_ = true;
  for (Request* request : waiters_.All()) {
    unfinished_.push_back(request);
    waiters_.Unpark(*request);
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
  if (AnswerFromReceipt(request)) return Outcome::kFinished;
  changed_a_key_ = false;
  RunOperations(request);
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

// Refuses operations before any of them runs, which lets a transaction be refused whole. Leaves the
// others in admitted_, and returns how much of the reply the refusals take.
size_t Dispatcher::Screen(const Request& request, bool memory_full) {
  size_t reply_bytes = 0;
  admitted_.clear();
  for (Operation* operation : request.operations) {
    absl::Status status = operation->Authorize(request.caller->grant);
    if (status.ok() && memory_full && Grows(*operation)) status = memory_.Refusal();
    if (status.ok()) {
      admitted_.push_back(operation);
    } else {
      reply_bytes += RefuseOperation(*operation, std::move(status));
    }
  }
  return reply_bytes;
}

void Dispatcher::RunOperations(Request& request) {
  std::span<Operation* const> operations = request.operations;
  size_t reply_bytes = 0;
  const bool memory_full = memory_.Full(keyspace_.now().steady);
  allocated_before_ = memory_.allocated();
  effect_bytes_before_ = keyspace_.journal().buffer().size();
  if (memory_full || !request.caller->grant.unlimited()) {
    reply_bytes = Screen(request, memory_full);
    operations = admitted_;
  }
  for (size_t i = 0; i < operations.size(); ++i) {
    if (i % kPrefetchWindow == 0) PrefetchFor(operations.subspan(i), keyspace_);
    reply_bytes += RunOperation(*operations[i], request, reply_bytes);
  }
  request.reply_memory.Set(client_memory_, reply_bytes);
}

// Takes the size of the reply so far, and returns what the operation adds.
size_t Dispatcher::RunOperation(Operation& operation, const Request& request, size_t reply_bytes) {
  const size_t room = request.reply_budget - std::min(request.reply_budget, reply_bytes);
  if (room < kLeastReplyRoom) {
    return RefuseOperation(operation, absl::ResourceExhaustedError("reply full; send this again"));
  }
  if (absl::Status status = CheckRunaway(); !status.ok() && Grows(operation)) {
    return RefuseOperation(operation, std::move(status));
  }
  size_t used = operation.Run(keyspace_, room);
  // Nothing may come between the operations of a batch, so there the slices run back to back.
  while (request.operations.size() > 1 && operation.Continue()) {
    used = operation.Run(keyspace_, room);
  }
  if (used <= kSmallReplyBytes) return used;
  // Only a read can do without its result.
  absl::Status status = client_memory_.CheckRoom(reply_bytes + used);
  if (status.ok() || operation.info().role != Role::kRead) return used;
  return RefuseOperation(operation, std::move(status));
}

// A request that was admitted runs to its end, since it may be a transaction. But a few bytes of
// one can copy a large key without end, so there is a point at which it may grow no more.
absl::Status Dispatcher::CheckRunaway() {
  if (memory_.Full(keyspace_.now().steady) &&
      memory_.allocated() - allocated_before_ > limits_.memory / 4) {
    return memory_.Refusal();
  }
  if (keyspace_.journal().buffer().size() - effect_bytes_before_ < kMostEffectBytes) return {};
  return absl::ResourceExhaustedError(
      absl::StrFormat("this request has written %s already; send the rest in another",
                      FormatBytes(kMostEffectBytes)));
}

void Dispatcher::Finish(Request& request) {
  if (request.repeatable != nullptr && NeedsReceipt(request)) {
    if (const auto reply = request.repeatable->FirstReply()) {
      keyspace_.receipts().Add(request.repeatable->id(), *reply, keyspace_.now().wall);
    }
  }
  completions_.push_back({&request, absl::OkStatus()});
}

// A request that changed nothing is safe to run again. So it gets no receipt where receipts would
// be a way to take memory: from a reader, or past the limit.
bool Dispatcher::NeedsReceipt(const Request& request) {
  if (request.caller->grant.role == Role::kRead) return false;
  return changed_a_key_ || !memory_.Full(keyspace_.now().steady);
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
