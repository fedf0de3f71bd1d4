// What happens when an attempt fails, or a task is too late to start one.
#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include "core/queue/policy/limits.h"
#include "core/queue/tasks/queue.h"

namespace rung {

void Queue::Fail(Handle task, const TaskFailure& failure) {
  TaskProgress progress = record(task).progress();
  if (!progress.delivery_open()) return;
  progress.EndDelivery();
  if (!failure.release || !failure.error.empty()) {
    NoteFailure(failure.error, progress.history.worker(), progress);
  }
  if (failure.release && !IsLeftBehind(task)) {
    progress.attempts = std::max(progress.attempts - 1, 0);
    progress.released = true;
    const WallTime due =
        failure.delay ? now().wall + *failure.delay : std::min(progress.due, now().wall);
    return Requeue(task, std::move(progress), due);
  }
  if (progress.state == TaskState::kDead) return SetProgress(task, std::move(progress));

  WallTime retry_at = now().wall;
  if (failure.delay) {
    retry_at += *failure.delay;
  } else {
    retry_at += settings().Backoff(progress.attempts, keyspace().random());
    if (record(task).repeat()) retry_at = std::min(retry_at, progress.next_run);
  }
  RetryOrBury(task, std::move(progress), failure.give_up ? std::nullopt : std::optional(retry_at));
}

void Queue::NoteFailure(std::string_view error, std::string worker, TaskProgress& progress) const {
  // The history cuts it between characters, for which it needs one byte more.
  FailedAttempt failure{progress.attempts, now().wall,
                        std::string(error.substr(0, kMaxTaskErrorBytes + 1)), std::move(worker)};
  if (keyspace().memory_is_short()) {
    progress.history.OverwriteFailure(std::move(failure));
  } else {
    progress.history.AddFailure(std::move(failure));
  }
}

// The lease was wait enough, so the task keeps its place in the line.
void Queue::ExpireLease(Handle task) {
  TaskProgress progress = record(task).progress();
  if (const CreditShare share = TakeShare(task); share.credit) {
    share.credit->OnLeaseRanOut(share.payload_bytes, progress.lease, now().steady);
  }
  NoteFailure(keyspace().memory_is_short() ? "lease ran out" : "the lease ran out",
              progress.history.worker(), progress);
  const WallTime retry_at = std::min(progress.due, now().wall);
  RetryOrBury(task, std::move(progress), retry_at);
}

void Queue::ExpireTask(Handle task) {
  ++keyspace().census().tasks.expired;
  TaskProgress progress = record(task).progress();
  progress.EndDelivery();
  if (record(task).repeat()) return ExpireRun(task, std::move(progress));
  if (settings().drop_expired) return Erase(task);
  NoteFailure("expired", "", progress);
  Bury(task, std::move(progress));
}

// A series that no worker takes must not fill the server with dead letters, so of the runs that
// expire one after another, only the first leaves one.
void Queue::ExpireRun(Handle series, TaskProgress run) {
  const TaskRecord& stored = record(series);
  const WallTime too_old = now().wall - stored.expire_after();
  run.next_run = std::max(run.next_run, stored.repeat()->RunAfter(too_old, run.next_run));
  if (settings().drop_expired || (run.follows_expiry && !run.started())) {
    StartNext(series, run.next_run);
  } else {
    NoteFailure("expired", "", run);
    Bury(series, std::move(run));
  }
  TaskProgress next = stored.progress();
  next.follows_expiry = true;
  SetProgress(series, std::move(next));
}

void Queue::RetryOrBury(Handle task, TaskProgress failed, std::optional<WallTime> retry_at) {
  if (!record(task).repeat() && StartNext(task, failed.next_run)) return;
  if (!retry_at || failed.attempts >= settings().max_attempts) return Bury(task, std::move(failed));
  if (failed.state == TaskState::kLeased) ++keyspace().census().tasks.retries;
  Requeue(task, std::move(failed), *retry_at);
}

void Queue::Requeue(Handle task, TaskProgress progress, WallTime due) {
  progress.state = TaskState::kPending;
  progress.due = due;
  SetProgress(task, std::move(progress));
  if (const TaskVersion* replacement = record(task).replacement()) Replace(task, *replacement);
}

void Queue::Bury(Handle task, TaskProgress failed) {
  ++keyspace().census().tasks.dead_letters;
  failed.state = TaskState::kDead;
  failed.due = now().wall;
  if (!record(task).repeat()) return SetProgress(task, std::move(failed));

  // A copy dies, and the series goes on. With no room for a copy, the series keeps the error. A
  // replacement makes room, since it frees the payload.
  if (keyspace().memory_is_short() && !record(task).replacement()) {
    StartNext(task, failed.next_run);
    TaskProgress next = record(task).progress();
    next.history = std::move(failed.history);
    return SetProgress(task, std::move(next));
  }
  std::string id;
  uint64_t number = failed.sequence;
  do {
    id = DeadRunId(IdOf(task), number++);
  } while (Lookup(id));
  const Handle copy = LookupOrAdd(id);
  SetPayload(copy, record(task).payload());
  SetOptions(copy, OptionsOf(task));
  StartNext(task, failed.next_run);
  SetProgress(copy, std::move(failed));
}

}  // namespace rung
