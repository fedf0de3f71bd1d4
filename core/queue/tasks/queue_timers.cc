// What time does to a queue: leases run out, tasks expire, finished ids are freed, and times that
// were computed from a wall clock that was fast are put right.
#include <algorithm>
#include <chrono>
#include <memory>
#include <optional>
#include <ratio>
#include <string_view>
#include <utility>

#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

constexpr size_t kTasksPerTimer = 256;
// A smaller step back is waited out. Sequences also run a little ahead of the clock in a burst.
constexpr Duration kLeastClockStep = std::chrono::minutes(1);

// `handle` must take the task out of the index, or move it past `time`.
template <typename TimePoint, typename Handle>
void ForSomeUpTo(TimePoint time, const TaskIndex& index, Handle handle) {
  for (size_t i = 0; i < kTasksPerTimer && index.FirstTime<TimePoint>() <= time; ++i) {
    handle(index.first().task);
  }
}

// Any other due time may have been asked for by a client whose own clock was right.
bool WasDueAtOnce(const TaskProgress& progress) {
  const Duration early = TimeOfSequence(progress.sequence) - progress.due;
  return early >= Duration::zero() && early < std::chrono::seconds(1);
}

// `planned` is what the wall clock should have read when the task's times were computed.
void CorrectSeries(const Repeat& repeat, WallTime planned, TaskProgress& run) {
  const auto after = [&, phase = run.next_run](WallTime at) { return repeat.RunAfter(at, phase); };
  // Within a period or two, moving a run back could repeat one that has just been done.
  const WallTime horizon = after(after(planned));
  const WallTime wrong_clock = TimeOfSequence(run.sequence);
  if (run.delivered()) {
    if (run.due > horizon) run.due = planned;
    if (run.next_run > horizon) run.next_run = after(planned);
  } else if (run.due > horizon && run.due <= after(wrong_clock)) {  // Any later was asked for.
    run.due = after(planned);
    run.next_run = after(run.due);
  }
}

}  // namespace

Deadlines Queue::NextDeadlines() const {
  const TaskIndex& done = IndexOf(TaskState::kDone);
  Deadlines next{std::min(done.FirstTime<WallTime>(), deadlines().FirstTime<WallTime>()),
                 IndexOf(TaskState::kLeased).FirstTime<SteadyTime>()};
  // A task that could be leased now needs no timer: any waiter has already been offered it.
  if (const WallTime due = lineup_.NextTime(); due > now().wall) {
    next.wall = std::min(next.wall, due);
  } else if (limiter_.ready_at() > now().steady) {
    next.steady = std::min(next.steady, limiter_.ready_at());
  }

  const bool sweeping = lineup_.groups() && lineup_.groups()->sweeping();
  if (sweeping || correction_ || IsFromTheFuture(last_sequence())) {
    next.steady = now().steady;
  } else if (next.wall != WallTime::max() && (has_series() || !done.empty())) {
    // If the wall clock is put back, this timer still rings. Rounding keeps it from being moved by
    // every command.
    using Tenths = std::chrono::duration<int64_t, std::deci>;
    const SteadyTime same_moment = now().steady + (next.wall - now().wall);
    next.steady = std::min<SteadyTime>(next.steady, std::chrono::ceil<Tenths>(same_moment));
  }
  return next;
}

WallTime Queue::NowFor(std::string_view group) const {
  const bool waits =
      !group.empty() && settings().ordered && last_due_at_once() <= now().wall + kLeastClockStep;
  return waits ? std::max(now().wall, last_due_at_once()) : now().wall;
}

// One request may look the queue up thousands of times, and pays for one slice.
void Queue::CatchUp() {
  if (swept_at_.steady != now().steady || swept_at_.wall != now().wall) DoWhatIsDue();
}

// A sweep logs nothing, so only under the timer does it wake the workers that it finds tasks for.
void Queue::OnTimer() {
  DoWhatIsDue();
  if (Groups* groups = lineup_.groups()) groups->SweepSome(now().wall);
}

void Queue::DoWhatIsDue() {
  swept_at_ = now();
  if (IsFromTheFuture(last_sequence())) {
    RewindSequence();
    correction_ = std::make_unique<Correction>(Correction{TaskState::kPending, {}, {}});
  }
  if (correction_) CorrectSomeTasks();
  ForSomeUpTo(now().steady, IndexOf(TaskState::kLeased), [&](Handle task) {
    if (!RestartLease(task)) ExpireLease(task);
  });
  ForSomeUpTo(now().wall, deadlines(), [&](Handle task) { ExpireTask(task); });
  ForSomeUpTo(now().wall, IndexOf(TaskState::kDone), [&](Handle task) { Erase(task); });
}

bool Queue::IsFromTheFuture(uint64_t sequence) const {
  return TimeOfSequence(sequence) > now().wall + kLeastClockStep;
}

void Queue::CorrectSomeTasks() {
  Touch();
  auto& [state, from, last_in_order] = *correction_;
  for (size_t i = 0; i < kTasksPerTimer; ++i) {
    if (const std::optional<TaskIndex::Entry> entry = index(state).FirstFrom(from)) {
      from = {entry->time, entry->sequence + 1};
      const bool in_order = KeepsItsPlace(entry->task);
      if (IsFromTheFuture(entry->sequence)) {
        CorrectTimes(entry->task, in_order ? last_in_order + Duration(1) : WallTime());
      }
      if (in_order) {
        last_in_order = record(entry->task).due();
        NoteDueAtOnce(last_in_order);
      }
    } else if (state == TaskState::kDone) {
      return correction_.reset();
    } else {
      state = static_cast<TaskState>(static_cast<int>(state) + 1);
      from = {};
    }
  }
}

bool Queue::KeepsItsPlace(Handle task) const {
  const TaskRecord& stored = record(task);
  return IsInOrderedGroup(task) && stored.state() == TaskState::kPending && !stored.repeat() &&
         WasDueAtOnce(stored.progress());
}

void Queue::CorrectTimes(Handle task, WallTime earliest_due) {
  const TaskRecord& stored = record(task);
  TaskProgress progress = stored.progress();
  const WallTime planned = now().wall - (now().steady - stored.changed_at());
  if (stored.repeat()) {
    CorrectSeries(*stored.repeat(), planned, progress);
  } else if (progress.state == TaskState::kDone) {
    progress.due = std::min(progress.due, planned + settings().dedupe_window);
  } else if (progress.state == TaskState::kDead || WasDueAtOnce(progress)) {
    progress.due = std::min(progress.due, std::max(planned, earliest_due));
  }
  if (progress.due != stored.due()) {
    progress.expires = std::min(progress.expires, DeadlineFrom(task, progress.due));
  }
  progress.ready = std::min(progress.ready, planned);
  progress.created = std::min(progress.created, planned);
  progress.sequence = NextSequence();
  AmendProgress(task, std::move(progress));
}

}  // namespace rung
