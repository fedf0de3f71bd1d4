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
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/bytes.h"
#include "core/base/time.h"
#include "core/queue/attributes/task_history.h"
#include "core/queue/attributes/task_options.h"
#include "core/queue/lineup/group.h"
#include "core/queue/policy/credit.h"
#include "core/queue/policy/repeat.h"
#include "core/queue/tasks/task.h"

namespace rung {

// What a caller schedules under an id.
struct TaskVersion {
  WallTime due;
  std::string payload;
  std::shared_ptr<const Repeat> repeat;
  TaskOptions options;

  std::string Encode() const;
  static absl::StatusOr<TaskVersion> Decode(ByteReader& in);
};

// A sequence is also the time at which it was taken, or a little later.
inline WallTime TimeOfSequence(uint64_t sequence) { return WallTime(Duration(sequence)); }

struct TaskProgress {
  TaskState state = TaskState::kPending;
  bool released = false;        // This run has been given back, with no attempt spent.
  bool follows_expiry = false;  // The run before this one expired.
  int32_t attempts = 0;
  WallTime due;    // Dead: when it died. Done: when its id is free.
  WallTime ready;  // If `due` was set to a time in the past, when that was done.
  // Breaks ties. New for each version and each run of a series, and when the task is done.
  uint64_t sequence = 0;
  uint64_t nonce = 0;  // Of the one token that is good; zero if none is.
  Duration lease{};    // The length of the last lease, until EndDelivery.
  WallTime next_run;   // Recurring tasks only: the run after this one.
  WallTime created;
  WallTime expires = WallTime::max();  // From then on no attempt starts.
  TaskHistory history;

  bool operator==(const TaskProgress&) const = default;

  // When it could first have been leased.
  WallTime WaitingSince() const { return std::max(due, ready); }
  // Whether this run has been given to a worker, however that went.
  bool delivered() const { return nonce != 0; }
  // The same, but a redrive makes it false again.
  bool started() const { return attempts > 0 || released; }
  // A delivery is open, even after its lease has run out, until it is nacked, rescheduled or
  // redriven. From then on its token can still ack, but can no longer nack or extend.
  bool delivery_open() const { return lease != Duration::zero(); }
  void EndDelivery() { lease = Duration::zero(); }

  ByteWriter Encode() const;
  static std::optional<TaskProgress> Decode(std::string_view row);
};

// The part of a stream's credit that one lease uses.
struct CreditShare {
  std::shared_ptr<Credit> credit;  // Null if the lease is not a stream's.
  size_t payload_bytes = 0;
};

// What most tasks do without, and so do not pay for.
struct RareTaskParts {
  std::shared_ptr<const Repeat> repeat;
  std::unique_ptr<TaskVersion> replacement;  // Takes over when the delivery or the run ends.
  Duration expire_after{};
  TaskHeaders headers;

  bool empty() const;
  size_t bytes() const;
};

inline const RareTaskParts kNoRareParts{};

// A task in memory. Most have never been delivered, and for those this is all there is, but for the
// payload. The rest of the progress is allocated when a task first needs it.
class TaskRecord {
 public:
  TaskProgress progress() const;
  void set_progress(TaskProgress progress);
  // Parts of the progress, without a copy of it.
  TaskState state() const { return full_ ? full_->progress.state : TaskState::kPending; }
  WallTime due() const { return due_; }
  uint64_t sequence() const { return sequence_; }
  uint64_t nonce() const { return full_ ? full_->progress.nonce : 0; }
  WallTime expires() const { return full_ ? full_->progress.expires : WallTime::max(); }
  bool started() const { return full_ && full_->progress.started(); }
  // A new record has no progress yet, and is in no index.
  bool placed() const { return sequence_ != 0; }
  SteadyTime changed_at() const { return lease_end - progress().lease; }

  std::string_view payload() const { return {payload_ ? payload_.get() : "", payload_size_}; }
  // The payload may be another task's.
  void set_payload(std::string_view payload);

  // Only a leased task can be charged.
  void set_share(CreditShare share) { full_->share = std::move(share); }
  CreditShare TakeShare() { return full_ ? std::exchange(full_->share, {}) : CreditShare(); }

  const std::shared_ptr<const Repeat>& repeat() const { return rare_parts().repeat; }
  const TaskVersion* replacement() const { return rare_parts().replacement.get(); }
  Duration expire_after() const { return rare_parts().expire_after; }
  const TaskHeaders& headers() const { return rare_parts().headers; }
  const RareTaskParts& rare_parts() const { return rare ? *rare : kNoRareParts; }

  // The heap memory that its first delivery will take.
  size_t reserved_bytes() const { return placed() && !full_ ? sizeof(Full) : 0; }
  // The heap memory of its progress, with that which is reserved.
  size_t progress_bytes() const {
    return full_ ? sizeof(Full) + full_->progress.history.bytes() : reserved_bytes();
  }

  std::unique_ptr<RareTaskParts> rare;
  Group* group = nullptr;
  // These two belong to this process, and are not logged.
  SteadyTime lease_end;
  uint64_t revision = 0;  // The queue's, when the progress was last set.
  Priority priority = kDefaultPriority;

 private:
  struct Full {
    TaskProgress progress;
    CreditShare share;
  };

  TaskProgress BriefProgress() const;

  // With `due_` and `sequence_`, these two are the progress of a task that has no `full_`.
  bool ready_when_created_ = false;
  uint16_t micros_before_sequence_ = 0;  // When it was created.
  uint32_t payload_size_ = 0;
  WallTime due_;
  uint64_t sequence_ = 0;
  std::unique_ptr<char[]> payload_;
  std::unique_ptr<Full> full_;
};

inline TaskProgress TaskRecord::BriefProgress() const {
  const WallTime created = TimeOfSequence(sequence_ - micros_before_sequence_);
  return {.due = due_,
          .ready = ready_when_created_ ? created : WallTime(),
          .sequence = sequence_,
          .created = created};
}

inline TaskProgress TaskRecord::progress() const {
  return full_ ? full_->progress : BriefProgress();
}

}  // namespace rung
