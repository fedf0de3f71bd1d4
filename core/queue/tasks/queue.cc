#include "core/queue/tasks/queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/queue/policy/limits.h"

namespace rung {
namespace {

constexpr int kMostTasksAskedTheirAge = 1'000;
// What a string holds without allocating.
constexpr size_t kShortErrorBytes = 15;

// Cuts between characters.
std::string_view Clip(std::string_view text, size_t most) {
  size_t size = std::min(text.size(), most);
  while (size > 0 && size < text.size() && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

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

// A run gets a new sequence when it is merged with later ones, or its times are corrected.
std::optional<Queue::Handle> Queue::FindRun(const LeaseToken& token) const {
  const auto unfinished = [&](std::optional<Handle> task) {
    if (!task) return false;
    const TaskProgress& progress = record(*task).progress;
    return (progress.sequence == token.sequence || progress.nonce == token.nonce) &&
           progress.state != TaskState::kDone;
  };
  if (const std::optional<Handle> task = Lookup(token.id); unfinished(task)) return task;
  const std::optional<Handle> dead_run = Lookup(DeadRunId(token.id, token.sequence));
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

void Queue::Move(Handle task, WallTime due) {
  TaskProgress progress = record(task).progress;
  progress.ready = std::min(progress.WaitingSince(), now().wall);
  progress.due = due;
  progress.EndDelivery();
  SetProgress(task, std::move(progress));
}

void Queue::Redrive(Handle task) {
  TaskProgress progress = record(task).progress;
  progress.state = TaskState::kPending;
  progress.attempts = 0;
  progress.EndDelivery();
  progress.due = now().wall;
  SetProgress(task, std::move(progress));
}

void Queue::Pause(bool pause) {
  if (paused() && !pause) unpaused_at_ = now().steady;
  SetPaused(pause);
}

Duration Queue::TimeWaited(Handle task) const {
  const TaskProgress& progress = record(task).progress;
  // `ready` is ahead only if the wall clock has been put back.
  const WallTime since = progress.ready <= now().wall ? progress.WaitingSince() : progress.due;
  return std::min(now().wall - since, TimeUnpaused());
}

// The first in line has waited longest, unless it was put there with a due time in the past.
Duration Queue::OldestDueAge() const {
  Duration oldest{};
  int left = kMostTasksAskedTheirAge;
  index(TaskState::kPending).VisitFrom({}, [&](const TaskIndex::Entry& entry) {
    if (std::min(now().wall - WordToTime<WallTime>(entry.time), TimeUnpaused()) <= oldest)
      return false;
    oldest = std::max(oldest, TimeWaited(entry.task));
    return --left > 0;
  });
  return oldest;
}

bool Queue::full() const {
  const size_t limit = settings().max_in_flight;
  return limit != 0 && index(TaskState::kLeased).size() >= limit;
}

std::optional<Queue::Handle> Queue::NextToLease() {
  CatchUp();  // A queue with no timer has not yet noticed a clock that was put back.
  if (paused() || full()) return std::nullopt;
  if (FirstTime<WallTime>(TaskState::kPending) <= now().wall &&
      limiter_.ready_at() <= now().steady) {
    return First(TaskState::kPending);
  }
  Touch();  // If the clock has stepped back, a task that was due needs its timer again.
  return std::nullopt;
}

Delivery Queue::Lease(Handle task, std::optional<Duration> length,
                      const std::shared_ptr<Credit>& credit) {
  const TaskRecord& stored = record(task);
  TaskProgress progress = stored.progress;
  progress.state = TaskState::kLeased;
  progress.attempts += 1;
  progress.nonce = std::max<uint64_t>(keyspace().random()(), 1);
  progress.lease = length.value_or(settings().lease);
  if (stored.repeat && progress.next_run <= now().wall) {
    // This delivery stands for every run that has been missed.
    progress.next_run = stored.repeat->RunAfter(now().wall, progress.next_run);
    progress.sequence = NextSequence();
  }
  SetProgress(task, std::move(progress));
  if (credit) Charge(task, credit);
  limiter_.Record(now().steady);

  const LeaseToken token{name(), IdOf(task), stored.progress.sequence, stored.progress.nonce};
  return {Copy(task), token.Format(), stored.progress.lease, TimeWaited(task)};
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
                     .sequence = NextSequence()});
}

void Queue::Fail(Handle task, const TaskFailure& failure) {
  TaskProgress progress = record(task).progress;
  if (!progress.delivery_open()) return;
  progress.EndDelivery();
  if (!failure.release || !failure.error.empty()) KeepError(failure.error, progress);
  if (failure.release) {
    progress.attempts = std::max(progress.attempts - 1, 0);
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
    if (record(task).repeat) retry_at = std::min(retry_at, progress.next_run);
  }
  RetryOrBury(task, std::move(progress), failure.give_up ? std::nullopt : std::optional(retry_at));
}

// Refusing an error, for its length or for want of memory, would lose the nack. So it is cut.
void Queue::KeepError(std::string_view error, TaskProgress& progress) const {
  const size_t free_of_cost = std::max(kShortErrorBytes, progress.last_error.size());
  const bool cut_short = error.size() > free_of_cost && keyspace().memory_is_short();
  progress.last_error = Clip(error, cut_short ? free_of_cost : kMaxTaskErrorBytes);
}

// The lease was wait enough, so the task keeps its place in the line.
void Queue::ExpireLease(Handle task) {
  TaskProgress progress = record(task).progress;
  if (const std::unique_ptr<CreditShare> share = TakeShare(task)) {
    share->credit->OnLeaseRanOut(share->payload_bytes, progress.lease, now().steady);
  }
  KeepError(keyspace().memory_is_short() ? "lease ran out" : "the lease ran out", progress);
  const WallTime retry_at = std::min(progress.due, now().wall);
  RetryOrBury(task, std::move(progress), retry_at);
}

void Queue::RetryOrBury(Handle task, TaskProgress failed, std::optional<WallTime> retry_at) {
  if (!record(task).repeat && InstallReplacement(task)) return;
  if (!retry_at || failed.attempts >= settings().max_attempts) return Bury(task, std::move(failed));
  if (failed.state == TaskState::kLeased) ++keyspace().census().tasks.retries;
  Requeue(task, std::move(failed), *retry_at);
}

void Queue::Requeue(Handle task, TaskProgress progress, WallTime due) {
  progress.state = TaskState::kPending;
  progress.due = due;
  SetProgress(task, std::move(progress));
  if (const TaskVersion* replacement = record(task).replacement.get()) Replace(task, *replacement);
}

void Queue::Bury(Handle task, TaskProgress failed) {
  ++keyspace().census().tasks.dead_letters;
  failed.state = TaskState::kDead;
  failed.due = now().wall;
  if (!record(task).repeat) return SetProgress(task, std::move(failed));

  // A copy dies, and the series goes on. With no room for a copy, the series keeps the error. A
  // replacement makes room, since it frees the payload.
  const bool room = !keyspace().memory_is_short() || record(task).replacement;
  std::string payload = room ? record(task).payload : std::string();
  if (!InstallReplacement(task)) StartRun(task, failed.next_run);
  if (!room) {
    TaskProgress next = record(task).progress;
    next.last_error = std::move(failed.last_error);
    return SetProgress(task, std::move(next));
  }
  std::string id;
  uint64_t number = failed.sequence;
  do {
    id = DeadRunId(IdOf(task), number++);
  } while (Lookup(id));
  const Handle copy = LookupOrAdd(id);
  SetPayload(copy, std::move(payload));
  SetProgress(copy, std::move(failed));
}

bool Queue::Extend(Handle task, std::optional<Duration> length) {
  TaskProgress progress = record(task).progress;
  if (!progress.delivery_open()) return false;
  if (progress.state != TaskState::kLeased && full()) return false;
  progress.state = TaskState::kLeased;
  progress.lease = length.value_or(progress.lease);
  SetProgress(task, std::move(progress));
  return true;
}

}  // namespace rung
