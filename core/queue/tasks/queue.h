#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/queue/tasks/lease_token.h"
#include "core/queue/tasks/task.h"
#include "core/queue/tasks/task_store.h"

namespace rung {

// Why a delivery failed, and what its worker wants done.
struct TaskFailure {
  std::string_view error;
  std::optional<Duration> delay;  // None: the queue's backoff, or for a release its old place.
  bool give_up = false;
  bool release = false;  // The attempt does not count.
};

// The life of a task: every move from one state to another. Arguments have been checked by the
// commands, so nothing here fails.
class Queue final : public TaskStore {
 public:
  static constexpr ValueType kType = ValueType::kQueue;

  Queue(Keyspace& keyspace, ValueId id) : TaskStore(keyspace, id), last_turn_(now().steady) {}

  std::optional<Handle> Find(std::string_view id) const;
  // Whether it is a finished task whose id is free again. CatchUp erases those a slice at a time.
  bool Lapsed(Handle task) const;
  // The task that a token names, unless it is finished. A run of a series may be a dead letter by
  // now.
  std::optional<Handle> FindRun(const LeaseToken& token) const;
  // The task with everything but its payload.
  Task Outline(Handle task) const;
  Task Copy(Handle task) const;
  // For a series, the times of the next few runs that have not begun.
  std::vector<WallTime> NextTimes(Handle task) const;

  std::string UnusedId();
  // The time from which a new task's delay counts. That is now, unless a clock that is a little
  // behind, such as a new leader's, would put the task ahead of others in its ordered group.
  WallTime NowFor(std::string_view group) const;
  // Makes `version` the pending task under an id that is free.
  Handle Put(std::string_view id, TaskVersion&& version);
  // These two are for a task that is not done; queue.proto describes them under OnConflict. Neither
  // drops a run that a series owes.
  ScheduleOutcome Replace(Handle task, TaskVersion version);
  ScheduleOutcome Update(Handle task, TaskVersion version, bool time_given);
  void Move(Handle task, WallTime due);
  void Redrive(Handle task);
  void Pause(bool pause);

  // These two are about some of the pending tasks. The first counts no further than `enough`.
  size_t CountDue(const MergedIndex& tasks,
                  size_t enough = std::numeric_limits<size_t>::max()) const {
    return tasks.CountThrough(TimeToWord(now().wall), enough);
  }
  // The longest that a due one has waited for a worker.
  Duration OldestDueAge(const MergedIndex& tasks) const;
  // The task to lease next, if it is due and no limit holds it back. If there is none, the key's
  // waiters will be woken when that changes.
  std::optional<Handle> NextToLease();
  // `worker` comes from TaskHistory::OfWorker. `credit` is that of its stream, or null.
  Delivery Lease(Handle task, std::optional<Duration> length, const TaskHistory& worker,
                 const std::shared_ptr<Credit>& credit);
  // A worker's queues take turns by this: the earliest goes next.
  SteadyTime last_turn() const { return last_turn_; }
  void set_last_turn(SteadyTime turn) { last_turn_ = turn; }

  // These are for a task whose token is good, which may have lost its lease and even be dead.
  void Finish(Handle task);
  // The state that Finish would leave the task's id in, or none if it would be free.
  std::optional<TaskState> StateAfterFinish(Handle task) const;
  void Fail(Handle task, const TaskFailure& failure);
  // Returns false if the lease cannot be had.
  bool Extend(Handle task, std::optional<Duration> length);

  Deadlines NextDeadlines() const override;
  void CatchUp() override;
  void OnTimer() override;
  // Its tasks may have run since.
  void OnRestored() override { Pause(true); }

 private:
  // How far the walk has got that corrects times after the wall clock was put back.
  struct Correction {
    TaskState state;
    TaskIndex::Entry from;
    WallTime last_in_order;  // The due time of the last task that KeepsItsPlace.
  };

  static std::string DeadRunId(std::string_view series, uint64_t sequence);

  bool full() const;
  bool IsInOrderedGroup(Handle task) const { return settings().ordered && record(task).group; }
  // An ordered group goes on without a task that dies, so no late report may bring that one back.
  bool IsLeftBehind(Handle task) const;
  bool MayRegainLease(Handle task) const;
  Duration TimeUnpaused() const {
    return unpaused_at_ == SteadyTime::min() ? Duration::max() : now().steady - unpaused_at_;
  }
  Duration TimeWaited(Handle task) const;

  // Whether the current run of a pending or leased task is due, or has begun.
  bool RunIsOwed(Handle task) const;
  void SetContents(Handle task, TaskVersion&& version);
  void Install(Handle task, TaskVersion&& version);
  void StartRun(Handle task, WallTime due, WallTime created);
  // Ends the current run, and starts a replacement that was waiting or else the series' next run.
  // Returns false, and changes nothing, if there is neither.
  bool StartNext(Handle task, WallTime next_run);
  // For a run of the task that is first due then.
  WallTime DeadlineFrom(Handle task, WallTime first_due) const;

  void NoteFailure(std::string_view error, std::string worker, TaskProgress& progress) const;
  void Requeue(Handle task, TaskProgress progress, WallTime due);
  void RetryOrBury(Handle task, TaskProgress failed, std::optional<WallTime> retry_at);
  void Bury(Handle task, TaskProgress failed);
  void ExpireLease(Handle task);
  void ExpireTask(Handle task);
  void ExpireRun(Handle series, TaskProgress run);

  void DoWhatIsDue();
  bool IsFromTheFuture(uint64_t sequence) const;
  void CorrectSomeTasks();
  // Whether a correction must leave it behind the tasks that were ahead of it.
  bool KeepsItsPlace(Handle task) const;
  void CorrectTimes(Handle task, WallTime earliest_due);

  SteadyTime last_turn_;
  SteadyTime unpaused_at_ = SteadyTime::min();  // If it has never been paused.
  std::unique_ptr<Correction> correction_;
  Now swept_at_;
};

}  // namespace rung
