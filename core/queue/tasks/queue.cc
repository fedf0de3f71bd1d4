#include "core/queue/tasks/queue.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"

namespace rung {
namespace {

constexpr int kMostTasksAskedTheirAge = 1'000;
constexpr int kMostExpiriesPerLease = 256;
constexpr size_t kSweepWork = 1'000;

}  // namespace

std::string Queue::DeadRunId(std::string_view series, uint64_t sequence) {
  return absl::StrFormat("%s@%d", series, sequence);
}

std::optional<Queue::Handle> Queue::Find(std::string_view id) const {
  const std::optional<Handle> task = Lookup(id);
  return task && Lapsed(*task) ? std::nullopt : task;
}

bool Queue::Lapsed(Handle task) const {
  return record(task).state() == TaskState::kDone && record(task).due() <= now().wall;
}

// A run gets a new sequence when it is merged with later ones, or its times are corrected.
std::optional<Queue::Handle> Queue::FindRun(const LeaseToken& token) const {
  const auto unfinished = [&](std::optional<Handle> task) {
    if (!task) return false;
    const TaskRecord& stored = record(*task);
    return (stored.sequence() == token.sequence || stored.nonce() == token.nonce) &&
           stored.state() != TaskState::kDone;
  };
  if (const std::optional<Handle> task = Lookup(token.id); unfinished(task)) return task;
  const std::optional<Handle> dead_run = Lookup(DeadRunId(token.id, token.sequence));
  return unfinished(dead_run) ? dead_run : std::nullopt;
}

Task Queue::Outline(Handle task) const {
  const TaskRecord& stored = record(task);
  const TaskProgress progress = stored.progress();
  Task outline{.queue = std::string(name()),
               .id = std::string(IdOf(task)),
               .due = progress.due,
               .attempts = progress.attempts,
               .state = progress.state,
               .repeat = stored.repeat(),
               .options = {.priority = stored.priority},
               .created = progress.created};
  if (stored.group || stored.rare) outline.options = OptionsOf(task);
  if (stored.replacement()) outline.replacement_due = stored.replacement()->due;
  if (progress.expires != WallTime::max()) outline.expires = progress.expires;
  if (progress.state == TaskState::kDone) outline.finished = TimeOfSequence(progress.sequence);
  if (!progress.history.empty()) {
    outline.failures = progress.history.failures();
    if (progress.state == TaskState::kLeased) outline.worker = progress.history.worker();
  }
  return outline;
}

Task Queue::Copy(Handle task) const {
  Task copy = Outline(task);
  copy.payload = record(task).payload();
  return copy;
}

std::vector<WallTime> Queue::NextTimes(Handle task) const {
  const Repeat* repeat = record(task).repeat().get();
  if (repeat == nullptr) return {};
  const TaskProgress progress = record(task).progress();
  std::vector<WallTime> times;
  if (!progress.delivered()) times.push_back(progress.due);
  // Those that have been missed merge into the run that is due.
  WallTime next = progress.next_run;
  if (!progress.delivered() && next <= now().wall) next = repeat->RunAfter(now().wall, next);
  for (; times.size() < kTimesShown; next = repeat->RunAfter(next, next)) times.push_back(next);
  return times;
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
  TaskProgress progress = record(task).progress();
  progress.ready = std::min(progress.WaitingSince(), now().wall);
  progress.due = due;
  if (!progress.started()) progress.expires = DeadlineFrom(task, progress.WaitingSince());
  progress.EndDelivery();
  SetProgress(task, std::move(progress));
}

void Queue::Redrive(Handle task) {
  TaskProgress progress = record(task).progress();
  progress.state = TaskState::kPending;
  progress.attempts = 0;
  progress.released = false;
  progress.EndDelivery();
  progress.due = now().wall;
  progress.expires = DeadlineFrom(task, now().wall);
  SetProgress(task, std::move(progress));
}

void Queue::Pause(bool pause) {
  if (paused() && !pause) unpaused_at_ = now().steady;
  SetPaused(pause);
}

Duration Queue::TimeWaited(Handle task) const {
  const TaskProgress progress = record(task).progress();
  // `ready` is ahead only if the wall clock has been put back.
  const WallTime since = progress.ready <= now().wall ? progress.WaitingSince() : progress.due;
  return std::min(now().wall - since, TimeUnpaused());
}

// The first in line has waited longest, unless it was put there with a due time in the past.
Duration Queue::OldestDueAge(const MergedIndex& tasks) const {
  Duration oldest{};
  int left = kMostTasksAskedTheirAge;
  tasks.VisitFrom({}, [&](const TaskIndex::Entry& entry) {
    if (std::min(now().wall - WordToTime<WallTime>(entry.time), TimeUnpaused()) <= oldest)
      return false;
    oldest = std::max(oldest, TimeWaited(entry.task));
    return --left > 0;
  });
  return oldest;
}

bool Queue::full() const {
  const size_t limit = settings().max_in_flight;
  return limit != 0 && IndexOf(TaskState::kLeased).size() >= limit;
}

std::optional<Queue::Handle> Queue::NextToLease() {
  CatchUp();  // A queue with no timer has not yet noticed a clock that was put back.
  if (paused() || full()) return std::nullopt;
  // When many tasks expire at once, the timer has not yet come to all of them.
  for (int i = 0; i < kMostExpiriesPerLease && limiter_.ready_at() <= now().steady; ++i) {
    const std::optional<Handle> task = lineup_.Next(now().wall);
    if (!task) break;
    if (record(*task).expires() > now().wall) return task;
    keyspace().CountWork(1);
    ExpireTask(*task);
  }
  if (lineup_.groups() && lineup_.groups()->sweeping()) keyspace().CountWork(kSweepWork);
  Touch();  // If the clock has stepped back, a task that was due needs its timer again.
  return std::nullopt;
}

Delivery Queue::Lease(Handle task, std::optional<Duration> length, const TaskHistory& worker,
                      const std::shared_ptr<Credit>& credit) {
  const TaskRecord& stored = record(task);
  TaskProgress progress = stored.progress();
  progress.state = TaskState::kLeased;
  progress.attempts += 1;
  progress.nonce = std::max<uint64_t>(keyspace().random()(), 1);
  progress.lease = length.value_or(settings().lease);
  progress.history.SetWorker(worker);
  if (stored.repeat() && progress.next_run <= now().wall) {
    // This delivery stands for every run that has been missed.
    progress.next_run = stored.repeat()->RunAfter(now().wall, progress.next_run);
    progress.sequence = NextSequence();
  }
  const Duration lease = progress.lease;
  SetProgress(task, std::move(progress));
  if (credit) Charge(task, credit);
  limiter_.Record(now().steady);

  const LeaseToken token{name(), IdOf(task), stored.sequence(), stored.nonce()};
  return {Copy(task), token.Format(), lease, TimeWaited(task)};
}

void Queue::Finish(Handle task) {
  const TaskRecord& stored = record(task);
  const TaskProgress last = stored.progress();
  if (StartNext(task, last.next_run)) return;
  if (settings().dedupe_window == Duration::zero()) return Erase(task);
  SetPayload(task, {});
  SetOptions(task, {.priority = stored.priority, .group = std::string(GroupOf(task))});
  SetProgress(task, {.state = TaskState::kDone,
                     .attempts = last.attempts,
                     .due = now().wall + settings().dedupe_window,
                     .sequence = NextSequence(),
                     .created = last.created,
                     .history = last.history});
}

std::optional<TaskState> Queue::StateAfterFinish(Handle task) const {
  if (record(task).repeat() || record(task).replacement()) return TaskState::kPending;
  if (settings().dedupe_window == Duration::zero()) return std::nullopt;
  return TaskState::kDone;
}

bool Queue::IsLeftBehind(Handle task) const {
  return IsInOrderedGroup(task) && record(task).state() == TaskState::kDead;
}

bool Queue::MayRegainLease(Handle task) const {
  if (full() || IsLeftBehind(task)) return false;
  const Group* group = record(task).group;
  return group == nullptr || !lineup_.groups()->IsAtItsLimit(*group);
}

bool Queue::Extend(Handle task, std::optional<Duration> length) {
  TaskProgress progress = record(task).progress();
  if (!progress.delivery_open()) return false;
  if (progress.state != TaskState::kLeased && !MayRegainLease(task)) return false;
  progress.state = TaskState::kLeased;
  progress.lease = length.value_or(progress.lease);
  SetProgress(task, std::move(progress));
  return true;
}

}  // namespace rung
