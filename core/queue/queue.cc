#include "core/queue/queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"

namespace rung {
namespace {

std::string DeadRunId(std::string_view series, uint64_t sequence) {
  return absl::StrFormat("%s@%d", series, sequence);
}

}  // namespace

std::optional<Queue::Handle> Queue::Find(std::string_view id) const {
  const std::optional<Handle> task = Lookup(id);
  return task && Lapsed(*task) ? std::nullopt : task;
}

bool Queue::Lapsed(Handle task) const {
  const TaskProgress& progress = record(task).progress;
  return progress.state == TaskState::kDone && progress.due <= now().wall;
}

std::optional<Queue::Handle> Queue::FindRun(std::string_view id, uint64_t sequence) const {
  const auto unfinished = [&](std::optional<Handle> task) {
    return task && record(*task).progress.sequence == sequence &&
           record(*task).progress.state != TaskState::kDone;
  };
  if (const std::optional<Handle> task = Lookup(id); unfinished(task)) return task;
  const std::optional<Handle> dead_run = Lookup(DeadRunId(id, sequence));
  return unfinished(dead_run) ? dead_run : std::nullopt;
}

Task Queue::Outline(Handle task) const {
  const TaskRecord& stored = record(task);
  return {.queue = std::string(name()),
          .id = std::string(IdOf(task)),
          .due = stored.progress.due,
          .attempts = stored.progress.attempts,
          .state = stored.progress.state,
          .last_error = stored.progress.last_error,
          .repeat = stored.repeat,
          .replacement_due =
              stored.replacement ? std::optional(stored.replacement->due) : std::nullopt};
}

Task Queue::Copy(Handle task) const {
  Task copy = Outline(task);
  copy.payload = record(task).payload;
  return copy;
}

// 75 random bits, in as many characters as a string holds without allocating.
std::string Queue::UnusedId() {
  constexpr std::string_view kDigits = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string id(15, '0');
  do {
    uint64_t bits = 0;
    for (size_t i = 0; i < id.size(); ++i, bits /= kDigits.size()) {
      if (i % 12 == 0) bits = keyspace().random()();
      id[i] = kDigits[bits % kDigits.size()];
    }
  } while (Lookup(id));
  return id;
}

Queue::Handle Queue::Put(std::string_view id, TaskVersion version) {
  const Handle task = LookupOrAdd(id);
  Install(task, std::move(version));
  return task;
}

void Queue::PutAfterLease(Handle task, TaskVersion version) {
  SetReplacement(task, std::make_unique<TaskVersion>(std::move(version)));
}

void Queue::Install(Handle task, TaskVersion version) {
  SetPayload(task, std::move(version.payload));
  SetRepeat(task, std::move(version.repeat));
  SetReplacement(task, nullptr);
  StartRun(task, version.due);
}

bool Queue::InstallReplacement(Handle task) {
  const TaskVersion* replacement = record(task).replacement.get();
  if (replacement == nullptr) return false;
  Install(task, *replacement);
  return true;
}

void Queue::StartRun(Handle task, WallTime due) {
  const Repeat* repeat = record(task).repeat.get();
  SetProgress(task, {.due = due,
                     .sequence = NextSequence(),
                     .next_run = repeat ? repeat->RunAfter(due, due) : WallTime()});
}

void Queue::Move(Handle task, WallTime due) {
  TaskProgress progress = record(task).progress;
  progress.due = due;
  progress.lease = {};  // A late nack or extension must not undo this.
  SetProgress(task, std::move(progress));
}

void Queue::Redrive(Handle task) {
  TaskProgress progress = record(task).progress;
  progress.state = TaskState::kPending;
  progress.attempts = 0;
  progress.lease = {};  // As in Move.
  progress.due = now().wall;
  SetProgress(task, std::move(progress));
}

bool Queue::full() const {
  const size_t limit = settings().max_in_flight;
  return limit != 0 && index(TaskState::kLeased).size() >= limit;
}

std::optional<Queue::Handle> Queue::NextToLease() {
  if (paused() || full()) return std::nullopt;
  if (FirstTime<WallTime>(TaskState::kPending) <= now().wall &&
      limiter_.ready_at() <= now().steady) {
    return First(TaskState::kPending);
  }
  Touch();  // If the clock has stepped back, a task that was due needs its timer again.
  return std::nullopt;
}

Delivery Queue::Lease(Handle task, std::optional<Duration> length,
                      std::shared_ptr<LeaseWatcher> watcher) {
  const TaskRecord& stored = record(task);
  TaskProgress progress = stored.progress;
  progress.state = TaskState::kLeased;
  progress.attempts += 1;
  progress.nonce = std::max<uint64_t>(keyspace().random()(), 1);
  progress.lease = length.value_or(settings().lease);
  if (stored.repeat && progress.next_run <= now().wall) {
    // This delivery stands for every run that has been missed.
    progress.next_run = stored.repeat->RunAfter(now().wall, progress.next_run);
  }
  SetProgress(task, std::move(progress));
  WatchLease(task, std::move(watcher));
  limiter_.Record(now().steady);

  const Token token{name(), IdOf(task), stored.progress.sequence, stored.progress.nonce};
  return {Copy(task), token.Format(), stored.progress.lease, now().wall - stored.progress.due};
}

void Queue::Finish(Handle task) {
  if (InstallReplacement(task)) return;
  const TaskProgress& progress = record(task).progress;
  if (record(task).repeat) return StartRun(task, progress.next_run);
  if (settings().dedupe_window == Duration::zero()) return Erase(task);
  SetPayload(task, {});
  SetProgress(task, {.state = TaskState::kDone,
                     .attempts = progress.attempts,
                     .due = now().wall + settings().dedupe_window,
                     .sequence = progress.sequence});
}

void Queue::Fail(Handle task, const TaskFailure& failure) {
  TaskProgress progress = record(task).progress;
  if (progress.lease == Duration::zero()) return;  // Reported before, or overruled.
  progress.lease = Duration::zero();
  progress.last_error = failure.error;
  if (progress.state == TaskState::kDead) return SetProgress(task, std::move(progress));

  WallTime retry_at = now().wall;
  if (failure.delay) {
    retry_at += *failure.delay;
  } else {
    retry_at += settings().Backoff(progress.attempts, keyspace().random());
    if (record(task).repeat) retry_at = std::min(retry_at, progress.next_run);
  }
  RetryOrBury(task, std::move(progress), failure.give_up ? std::nullopt : std::optional(retry_at));
}

// The lease was wait enough, so the task keeps its place in the line.
void Queue::ExpireLease(Handle task) {
  ReportLeaseRanOut(task);
  TaskProgress progress = record(task).progress;
  progress.last_error = "the lease ran out";
  const WallTime retry_at = std::min(progress.due, now().wall);
  RetryOrBury(task, std::move(progress), retry_at);
}

void Queue::RetryOrBury(Handle task, TaskProgress failed, std::optional<WallTime> retry_at) {
  if (InstallReplacement(task)) return;
  if (!retry_at || failed.attempts >= settings().max_attempts) return Bury(task, std::move(failed));
  if (failed.state == TaskState::kLeased) ++keyspace().census().tasks.retries;
  failed.state = TaskState::kPending;
  failed.due = *retry_at;
  SetProgress(task, std::move(failed));
}

void Queue::Bury(Handle task, TaskProgress failed) {
  ++keyspace().census().tasks.dead_letters;
  failed.state = TaskState::kDead;
  failed.due = now().wall;
  if (!record(task).repeat) return SetProgress(task, std::move(failed));

  // A copy dies, and the series goes on.
  std::string id;
  uint64_t number = failed.sequence;
  do {
    id = DeadRunId(IdOf(task), number++);
  } while (Lookup(id));
  const Handle copy = LookupOrAdd(id);
  StartRun(task, failed.next_run);
  SetPayload(copy, record(task).payload);
  SetProgress(copy, std::move(failed));
}

bool Queue::Extend(Handle task, std::optional<Duration> length) {
  TaskProgress progress = record(task).progress;
  // An extension that was overtaken by its worker's nack must not undo it.
  if (progress.lease == Duration::zero()) return false;
  if (progress.state != TaskState::kLeased && full()) return false;
  progress.state = TaskState::kLeased;
  progress.lease = length.value_or(progress.lease);
  SetProgress(task, std::move(progress));
  return true;
}

void Queue::TakeBack(Handle task) {
  TaskProgress progress = record(task).progress;
  if (progress.lease == Duration::zero()) return;  // Overruled.
  if (InstallReplacement(task)) return;
  progress.state = TaskState::kPending;
  progress.attempts = std::max(progress.attempts - 1, 0);
  progress.due = std::min(progress.due, now().wall);
  progress.nonce = 0;
  SetProgress(task, std::move(progress));
}

Deadlines Queue::NextDeadlines() const {
  Deadlines next{FirstTime<WallTime>(TaskState::kDone), FirstTime<SteadyTime>(TaskState::kLeased)};
  // A task that could be leased now needs no timer: any waiter has already been offered it.
  if (const auto due = FirstTime<WallTime>(TaskState::kPending); due > now().wall) {
    next.wall = std::min(next.wall, due);
  } else if (limiter_.ready_at() > now().steady) {
    next.steady = std::min(next.steady, limiter_.ready_at());
  }
  return next;
}

// One request may look the queue up thousands of times, and pays for one slice.
void Queue::CatchUp() {
  if (swept_at_.steady != now().steady || swept_at_.wall != now().wall) OnTimer();
}

void Queue::OnTimer() {
  swept_at_ = now();
  constexpr int kSlice = 256;
  for (int i = 0; i < kSlice && FirstTime<SteadyTime>(TaskState::kLeased) <= now().steady; ++i) {
    if (const Handle task = First(TaskState::kLeased); !RestartLease(task)) ExpireLease(task);
  }
  for (int i = 0; i < kSlice && FirstTime<WallTime>(TaskState::kDone) <= now().wall; ++i) {
    Erase(First(TaskState::kDone));
  }
}

}  // namespace rung
