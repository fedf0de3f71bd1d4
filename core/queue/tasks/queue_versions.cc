// What happens when a task is scheduled under an id: a new one, or one that is taken.
#include <algorithm>
#include <memory>
#include <utility>

#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

// For a series that takes over a run that is owed, which stands for any of its own that are due.
WallTime RunAfterOwedOne(const TaskVersion& series, WallTime now) {
  return series.due > now ? series.due : series.repeat->RunAfter(now, series.due);
}

}  // namespace

Queue::Handle Queue::Put(std::string_view id, TaskVersion&& version) {
  const Handle task = LookupOrAdd(id);
  Install(task, std::move(version));
  return task;
}

ScheduleOutcome Queue::Replace(Handle task, TaskVersion version) {
  const TaskProgress progress = record(task).progress();
  const bool series_owes_run = record(task).repeat() && RunIsOwed(task);
  if (progress.state == TaskState::kLeased || (series_owes_run && !version.repeat)) {
    SetReplacement(task, std::make_unique<TaskVersion>(std::move(version)));
    return ScheduleOutcome::kDeferred;
  }
  if (series_owes_run) {
    TaskProgress inherited{.due = std::min({progress.due, version.due, now().wall}),
                           .ready = std::min(progress.WaitingSince(), now().wall),
                           .sequence = NextSequence(),
                           .next_run = RunAfterOwedOne(version, now().wall),
                           .created = now().wall};
    SetContents(task, std::move(version));
    inherited.expires = DeadlineFrom(task, now().wall);
    SetProgress(task, std::move(inherited));
  } else {
    Install(task, std::move(version));
  }
  return ScheduleOutcome::kReplaced;
}

ScheduleOutcome Queue::Update(Handle task, TaskVersion version, bool time_given) {
  const TaskRecord& stored = record(task);
  const bool owed = RunIsOwed(task);
  const bool new_rule = version.repeat && !(stored.repeat() && *stored.repeat() == *version.repeat);
  // A task that runs only once has no later run to give the new payload to.
  const bool last_run_is_over = !stored.repeat() && stored.state() != TaskState::kPending;
  if (last_run_is_over || (new_rule && !owed)) return Replace(task, std::move(version));

  const WallTime due = version.due;
  const bool moves = time_given && !version.repeat && !owed;
  TaskProgress progress = stored.progress();
  if (new_rule) {
    progress.next_run = RunAfterOwedOne(version, now().wall);
  } else {
    version.repeat = stored.repeat();
  }
  const bool new_deadline = version.options.expire_after != stored.expire_after();
  SetContents(task, std::move(version));
  if (new_deadline) progress.expires = DeadlineFrom(task, std::max(progress.due, now().wall));
  AmendProgress(task, std::move(progress));
  if (moves) Move(task, due);
  return ScheduleOutcome::kReplaced;
}

bool Queue::RunIsOwed(Handle task) const {
  const TaskProgress progress = record(task).progress();
  return progress.delivered() || progress.due <= now().wall;
}

void Queue::SetContents(Handle task, TaskVersion&& version) {
  SetPayload(task, version.payload);
  SetRepeat(task, std::move(version.repeat));
  SetReplacement(task, nullptr);
  SetOptions(task, version.options);
}

void Queue::Install(Handle task, TaskVersion&& version) {
  const WallTime due = version.due;
  SetContents(task, std::move(version));
  StartRun(task, due, now().wall);
}

bool Queue::StartNext(Handle task, WallTime next_run) {
  const TaskRecord& stored = record(task);
  if (stored.replacement()) {
    Install(task, TaskVersion(*stored.replacement()));
  } else if (stored.repeat()) {
    StartRun(task, next_run, stored.progress().created);
  } else {
    return false;
  }
  return true;
}

void Queue::StartRun(Handle task, WallTime due, WallTime created) {
  const Repeat* repeat = record(task).repeat().get();
  SetProgress(task, {.due = due,
                     .ready = now().wall,
                     .sequence = NextSequence(),
                     .next_run = repeat ? repeat->RunAfter(due, due) : WallTime(),
                     .created = created,
                     .expires = DeadlineFrom(task, due)});
}

WallTime Queue::DeadlineFrom(Handle task, WallTime first_due) const {
  const Duration span = record(task).expire_after();
  return span == Duration::zero() ? WallTime::max() : first_due + span;
}

}  // namespace rung
