// A task as its queue holds it, in parts that are each one row. A task's payload is logged once,
// and only its progress on each change.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/base/time.h"
#include "core/queue/policy/credit.h"
#include "core/queue/policy/repeat.h"
#include "core/queue/tasks/task.h"

namespace rung {

// What a caller schedules under an id.
struct TaskVersion {
  WallTime due;
  std::string payload;
  std::shared_ptr<const Repeat> repeat;

  std::string Encode() const;
  static absl::StatusOr<TaskVersion> Decode(ByteReader& in);
};

struct TaskProgress {
  TaskState state = TaskState::kPending;
  int32_t attempts = 0;
  WallTime due;    // Dead: when it died. Done: when its id is free.
  WallTime ready;  // If `due` was set to a time in the past, when that was done.
  // Breaks ties. New for each version and each run of a series, and close to the wall clock then.
  uint64_t sequence = 0;
  uint64_t nonce = 0;  // Of the one token that is good; zero if none is.
  Duration lease{};    // The length of the last lease, until EndDelivery.
  WallTime next_run;   // Recurring tasks only: the run after this one.
  std::string last_error;

  // When it could first have been leased.
  WallTime WaitingSince() const { return std::max(due, ready); }
  // Whether this run has been given to a worker, however that went.
  bool delivered() const { return nonce != 0; }
  // A delivery is open, even after its lease has run out, until it is nacked, rescheduled or
  // redriven. From then on its token can still ack, but can no longer nack or extend.
  bool delivery_open() const { return lease != Duration::zero(); }
  void EndDelivery() { lease = Duration::zero(); }

  ByteWriter Encode() const;
  static std::optional<TaskProgress> Decode(std::string_view row);
};

// The part of a stream's credit that one lease uses.
struct CreditShare {
  std::shared_ptr<Credit> credit;
  size_t payload_bytes;
};

struct TaskRecord {
  TaskProgress progress;
  std::string payload;
  std::shared_ptr<const Repeat> repeat;
  std::unique_ptr<TaskVersion> replacement;  // Takes over when the delivery or the run ends.

  // These belong to this process, and are not logged.
  SteadyTime lease_end;
  uint64_t revision = 0;  // The queue's, when the progress was last set.
  std::unique_ptr<CreditShare> share;

  SteadyTime changed_at() const { return lease_end - progress.lease; }
};

}  // namespace rung
