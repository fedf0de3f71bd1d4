#include "service/engine/runner.h"

#include <algorithm>
#include <span>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "core/container/prefetch.h"

namespace rung::service {
namespace {

// An operation starts only with this much room. As it may overdraw by one item of up to 1 MiB, this
// is what keeps a reply with a budget of 3 MiB, and errors for the rest, under 4 MiB.
constexpr size_t kLeastReplyRoom = 640 << 10;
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

// Refuses operations before any of them runs, which lets a transaction be refused whole. Leaves the
// others in admitted_, and returns how much of the reply the refusals take.
size_t Runner::Screen(const Request& request, const absl::Status& room_to_grow) {
  size_t reply_bytes = 0;
  admitted_.clear();
  for (Operation* operation : request.operations) {
    absl::Status status = operation->Authorize(request.caller->grant);
    if (status.ok() && keyspace_.passive() && operation->info().role != Role::kRead) {
      status = ReadOnly();
    }
    if (status.ok() && Grows(*operation)) status = room_to_grow;
    if (status.ok()) {
      admitted_.push_back(operation);
    } else {
      reply_bytes += RefuseOperation(*operation, std::move(status));
    }
  }
  return reply_bytes;
}

size_t Runner::Run(Request& request, const storage::Store* store) {
  std::span<Operation* const> operations = request.operations;
  size_t reply_bytes = 0;
  absl::Status room_to_grow = store == nullptr ? absl::OkStatus() : store->CheckRoom();
  if (memory_.Reached()) room_to_grow = memory_.refusal();
  work_before_ = keyspace_.work();
  allocated_before_ = memory_.allocated();
  effect_bytes_before_ = keyspace_.journal().buffer().size();
  if (!room_to_grow.ok() || keyspace_.passive() || !request.caller->grant.unlimited()) {
    reply_bytes = Screen(request, room_to_grow);
    operations = admitted_;
  }
  for (size_t i = 0; i < operations.size(); ++i) {
    if (i % kPrefetchWindow == 0) PrefetchFor(operations.subspan(i), keyspace_);
    reply_bytes += RunOperation(*operations[i], request, reply_bytes);
  }
  request.reply_memory.Set(memory_.clients(), reply_bytes);
  return reply_bytes;
}

// Takes the size of the reply so far, and returns what the operation adds.
size_t Runner::RunOperation(Operation& operation, const Request& request, size_t reply_bytes) {
  const size_t room = request.reply_budget - std::min(request.reply_budget, reply_bytes);
  if (room < kLeastReplyRoom) {
    return RefuseOperation(operation,
                           ErrorFor(Reason::kRequestFull, "reply full; send this again"));
  }
  if (keyspace_.work() - work_before_ >= request.work_budget) {
    return RefuseOperation(operation,
                           ErrorFor(Reason::kRequestFull, "batch full; send this again"));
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
  absl::Status status = memory_.clients().CheckRoom(reply_bytes + used);
  if (status.ok() || operation.info().role != Role::kRead) return used;
  return RefuseOperation(operation, std::move(status));
}

// A request that was admitted runs to its end, since it may be a transaction. But a few bytes of
// one can copy a large key without end, so there is a point at which it may grow no more.
absl::Status Runner::CheckRunaway() {
  if (memory_.Reached() && memory_.allocated() - allocated_before_ > memory_.limit() / 4) {
    return memory_.refusal();
  }
  if (keyspace_.journal().buffer().size() - effect_bytes_before_ < kMostEffectBytes) return {};
  return ErrorFor(Reason::kRequestFull,
                  absl::StrFormat("this request has written %s already; send the rest in another",
                                  FormatBytes(kMostEffectBytes)));
}

}  // namespace rung::service
