#include "service/engine/runner.h"

#include <algorithm>
#include <cassert>
#include <span>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "core/container/prefetch.h"
#include "service/engine/transaction.h"

namespace rung::service {
namespace {

// An operation starts only with this much room. As it may overdraw by one item of up to 1 MiB, this
// is what keeps a reply with a budget of 3 MiB, and errors for the rest, under 4 MiB.
constexpr size_t kLeastReplyRoom = 640 << 10;
constexpr size_t kMostEffectBytes = 128 << 20;  // Of one request.
constexpr size_t kMostTransactionReplyBytes = 256 << 20;
constexpr uint64_t kWorkPerSlice = 1'000;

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

}  // namespace

void Runner::Run(Request& request, const storage::Store* store) {
  left_ = request.budget;
  room_to_grow_ = store == nullptr ? absl::OkStatus() : store->CheckRoom();
  if (memory_.Reached()) {
    room_to_grow_ = memory_.Refusal();
    keyspace_.ClearCaches();
  }
  screening_ = !room_to_grow_.ok() || keyspace_.passive() || !request.caller->grant.unlimited();
  allocated_before_ = memory_.allocated();
  effect_bytes_before_ = keyspace_.journal().buffer().size();
  request.first_refusal = absl::StatusCode::kOk;
  request.reply_bytes = 0;

  std::span<Operation* const> rest = request.operations;
  for (request.answered = 0; !rest.empty(); ++request.answered) {
    Operation& operation = *rest.front();
    if (request.divisible && left_.used_up() && operation.transaction == nullptr) break;
    if (request.answered % kPrefetchWindow == 0) PrefetchFor(rest, keyspace_);
    rest = rest.subspan(1);
    if (operation.transaction != nullptr) {
      RunMember(operation, request);
    } else if (!rest.empty() && rest.front()->transaction != nullptr) {
      Begin(operation, rest, request);
    } else {
      RunAlone(operation, request);
    }
  }
  request.reply_memory.Set(memory_.clients(), request.reply_bytes);
}

void Runner::RunAlone(Operation& operation, Request& request) {
  absl::Status status = screening_ ? Screen(operation, request) : absl::OkStatus();
  if (status.ok() && !request.divisible) status = CheckBudget();
  if (!status.ok()) return Refuse(operation, std::move(status), request);
  RunAdmitted(operation, request.divisible ? SIZE_MAX : left_.reply_bytes, request);
}

// The guard runs first, so that even a refused transaction ends its watch.
void Runner::Begin(Operation& guard, std::span<Operation* const> rest, Request& request) {
  assert(rest.front()->transaction == &guard);
  RunAlone(guard, request);
  if (!screening_) return;
  for (Operation* member : rest) {
    if (member->transaction != &guard) return;
    if (absl::Status status = Screen(*member, request); !status.ok()) {
      return Refuse(guard, std::move(status), request);
    }
  }
}

void Runner::RunMember(Operation& member, Request& request) {
  if (!member.transaction->proceeds()) return member.Refuse(absl::AbortedError(""));
  RunAdmitted(member, SIZE_MAX, request);
}

void Runner::RunAdmitted(Operation& operation, size_t reply_room, Request& request) {
  if (absl::Status status = CheckRunaway(); !status.ok() && Grows(operation)) {
    return Refuse(operation, std::move(status), request);
  }
  const uint64_t work_before = keyspace_.work();
  size_t bytes = operation.Run(keyspace_, request.caller->name, reply_room);
  // Nothing may come between the operations of a batch, so there the slices run back to back,
  // as far as the budget goes. Sent again, the operation goes on from there.
  if (request.operations.size() > 1) operation.SetInBatch();
  while (request.operations.size() > 1 && operation.Continue()) {
    left_.Spend(0, kWorkPerSlice);
    if (absl::Status status = CheckBudget(); !status.ok()) {
      return Refuse(operation, std::move(status), request);
    }
    bytes = operation.Run(keyspace_, request.caller->name, reply_room);
  }
  left_.Spend(0, keyspace_.work() - work_before);
  if (bytes > kSmallReplyBytes) {
    absl::Status status = CheckRoomForResult(operation, bytes, request);
    if (!status.ok()) return Refuse(operation, std::move(status), request);
  }
  Charge(bytes, request);
}

void Runner::Refuse(Operation& operation, absl::Status status, Request& request) {
  if (request.first_refusal == absl::StatusCode::kOk) request.first_refusal = status.code();
  Charge(kSmallReplyBytes + status.message().size(), request);
  operation.Refuse(std::move(status));
}

void Runner::Charge(size_t reply_bytes, Request& request) {
  request.reply_bytes += reply_bytes;
  left_.Spend(reply_bytes, 0);
}

// Nothing that the request itself does can change the answer, so a transaction is refused whole.
absl::Status Runner::Screen(Operation& operation, const Request& request) const {
  RUNG_RETURN_IF_ERROR(operation.Authorize(request.caller->grant));
  if (keyspace_.passive() && operation.info().role != Role::kRead) return ReadOnly();
  return Grows(operation) ? room_to_grow_ : absl::OkStatus();
}

absl::Status Runner::CheckBudget() const {
  if (left_.reply_bytes < kLeastReplyRoom) {
    return ErrorFor(Reason::kRequestFull, "reply full; send this again");
  }
  if (left_.work == 0) return ErrorFor(Reason::kRequestFull, "batch full; send this again");
  return absl::OkStatus();
}

absl::Status Runner::CheckRoomForResult(const Operation& operation, size_t bytes,
                                        const Request& request) {
  const size_t most = std::min(kMostTransactionReplyBytes, memory_.clients().limit());
  if (operation.transaction != nullptr && request.reply_bytes > most) {
    return absl::OutOfRangeError(absl::StrFormat(
        "the command ran, but its reply was dropped: a transaction's replies may take %s",
        FormatBytes(most)));
  }
  // Otherwise only a read can do without its result.
  if (operation.info().role != Role::kRead) return absl::OkStatus();
  return memory_.clients().CheckRoom(request.reply_bytes + bytes);
}

// A request that was admitted runs to its end, since it may be a transaction. But a few bytes of
// one can copy a large key without end, so there is a point at which it may grow no more.
absl::Status Runner::CheckRunaway() {
  if (memory_.Reached() && memory_.allocated() - allocated_before_ > memory_.limit() / 4) {
    return memory_.Refusal();
  }
  if (keyspace_.journal().buffer().size() - effect_bytes_before_ < kMostEffectBytes) return {};
  return ErrorFor(Reason::kRequestFull,
                  absl::StrFormat("this request has written %s already; send the rest in another",
                                  FormatBytes(kMostEffectBytes)));
}

}  // namespace rung::service
