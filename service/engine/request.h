#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "core/base/reason.h"
#include "core/base/time.h"
#include "core/keyspace/client_table.h"
#include "core/keyspace/receipts.h"
#include "service/engine/authority.h"
#include "service/engine/budget.h"
#include "service/engine/caller.h"
#include "service/engine/memory/client_memory.h"
#include "service/engine/operation.h"

namespace rung::service {

inline absl::Status ShuttingDown() {
  return ErrorFor(Reason::kShuttingDown, "the server is shutting down");
}
inline absl::Status NotCommitted() {
  return ErrorFor(
      Reason::kInDoubt,
      "the log did not confirm this request, so a write in it may or may not have been applied; "
      "send it again with the same request_id");
}

// Whether a request that failed in this way is safe to send again, here or to another node.
inline bool NothingRan(const absl::Status& status) {
  return HasReason(status, Reason::kNotLeader) || HasReason(status, Reason::kShuttingDown);
}

// The part of a request that has a request id or a batch number. The engine calls it under its
// lock, because the reply must be in the same commit as the write.
class Repeatable {
 public:
  using Id = std::variant<RequestId, BatchNumber>;

  virtual ~Repeatable() = default;

  virtual Id id() const = 0;
  // The operations have run. Nothing, if the request failed: then it changed nothing either.
  virtual std::optional<std::string_view> FirstReply() = 0;
  // The operations will not run.
  virtual void Repeat(std::string_view first_reply) = 0;
};

// Operations that run in order with nothing in between, and are committed together. A unary call, a
// batch and a Redis pipeline differ only in how they fill this in.
//
// It, and all that it points to, must stay alive and unchanged from Submit until Done.
class Request {
 public:
  static constexpr Duration kForever = Duration::max();

  virtual ~Request() = default;

  // Called once, outside the engine's lock: within Submit, or later on any thread. If `status` is
  // OK, the first `answered` operations have their results; otherwise none has. It must not block.
  virtual void Done(absl::Status status) = 0;

  // Whether it leaves nothing to log, and reads only keys that it names and `accept` takes.
  template <typename Accept>
  bool OnlyReads(Accept accept) const {
    if (repeatable != nullptr) return false;
    return std::ranges::all_of(operations, [&](const Operation* step) {
      if (step->info().role != Role::kRead) return false;
      bool accepted = true;
      const auto offer = [&](std::string_view key) { accepted = accepted && accept(key); };
      return step->VisitKeys(offer) && accepted;
    });
  }

  const Caller* caller = &kAnonymous;
  std::span<Operation* const> operations;
  // With less than a leader, each operation that is not a read is refused.
  Authority needs = Authority::kLeader;
  // How long a lone operation may wait while it is unsatisfied; it then ends with that result.
  Duration wait{0};
  // Once this is used up, or its reply bytes nearly are, the remaining operations are refused.
  Budget budget;
  // If set, they are left for a later request instead, and the budget shortens no result.
  bool divisible = false;
  Repeatable* repeatable = nullptr;
  // For the server's own tidying after calls that a shutdown ends. It must not wait.
  bool runs_while_draining = false;

  // The engine sets these.
  size_t answered = 0;  // All of the operations, unless it is divisible.
  absl::StatusCode first_refusal = absl::StatusCode::kOk;  // By the engine, not by a command.
  size_t reply_bytes = 0;                                  // No less than the results take.
  bool changed_a_key = false;                              // In any of its slices.
  // Covers the results: clear it once they are gone.
  ClientMemory::Share reply_memory;
  std::chrono::steady_clock::time_point submitted;
};

}  // namespace rung::service
