#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/container/string_table.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/value.h"
#include "core/queue/lineup/lineup.h"
#include "core/queue/lineup/merged_index.h"
#include "core/queue/lineup/task_index.h"
#include "core/queue/policy/rate_limiter.h"
#include "core/queue/policy/settings.h"
#include "core/queue/tasks/task_record.h"

namespace rung {

// The stored half of a queue: its rows, their mutators, and the indexes of its tasks. It knows no
// rule about tasks; Queue adds those.
class TaskStore : public Value {
 public:
  // Good until a task is erased.
  using Handle = StringTable<TaskRecord>::Handle;

  const QueueSettings& settings() const { return settings_ ? *settings_ : kDefaultQueueSettings; }
  bool paused() const { return paused_; }
  void SetSettings(const QueueSettings& settings);
  void SetPaused(bool paused);

  std::string_view IdOf(Handle task) const { return tasks_.key(task); }
  const TaskRecord& record(Handle task) const { return tasks_.value(task); }
  // Empty if it has none.
  std::string_view GroupOf(Handle task) const { return GroupIn(record(task)); }
  TaskOptions OptionsOf(Handle task) const { return OptionsIn(record(task)); }
  // The tasks in a state. Leased ones are ordered by when the lease ends, and others by due time;
  // ties go by sequence. It is good until a task is given a priority or a group.
  MergedIndex index(TaskState state) const;
  const Lineup& lineup() const { return lineup_; }
  // Every task, whatever becomes of it meanwhile, as in StringTable::Scan.
  uint64_t Scan(uint64_t cursor, absl::FunctionRef<bool(Handle)> visit) const {
    return tasks_.Scan(cursor, [&](std::string_view id, const TaskRecord& /*record*/) {
      return visit(Lookup(id).value());
    });
  }
  void Erase(Handle task);
  // Changes nothing else about the task. An empty payload has no row.
  void SetPayload(Handle task, std::string_view payload);
  static bool HoldsPayload(const Row& row);
  // Rises whenever a task's progress is set, and means nothing outside this process.
  uint64_t revision() const { return revision_; }

  size_t size() const override { return placed_; }
  size_t bytes() const override;
  Encoding encoding() const override { return lineup_.encoding(); }
  bool vacant() const override { return size() == 0 && !settings_ && !paused_; }
  void Count(Census& census, int sign) const override;
  absl::Status Apply(const Row& row) override;
  void Dump(Dumper& dump) const override;
  void OnDrop() override;
  // Every task has its progress, and so is in an index.
  bool IsConsistent() const override { return tasks_.size() == size(); }

 protected:
  TaskStore(Keyspace& keyspace, ValueId id) : Value(keyspace, id, ValueType::kQueue) {}

  const Now& now() const { return keyspace().now(); }
  std::optional<Handle> Lookup(std::string_view id) const { return tasks_.FindHandle(id); }
  // A new record is in no index until it is given progress.
  Handle LookupOrAdd(std::string_view id) { return tasks_.Insert(id).first; }
  // For any state but pending.
  const TaskIndex& IndexOf(TaskState state) const {
    return indexes().by_state[static_cast<int>(state) - 1];
  }
  // The pending tasks that expire, in that order.
  const TaskIndex& deadlines() const { return indexes().deadlines; }
  bool has_series() const { return series_ > 0; }
  uint64_t NextSequence() const;
  uint64_t last_sequence() const { return last_sequence_; }
  // The latest due time that a task was given with no wait.
  WallTime last_due_at_once() const { return last_due_at_once_; }
  void NoteDueAtOnce(WallTime due) { last_due_at_once_ = std::max(last_due_at_once_, due); }
  // Lets both follow a wall clock that has been put back.
  void RewindSequence() {
    last_sequence_ = 0;
    last_due_at_once_ = {};
  }

  // Progress in the leased state starts the lease's clock; any other ends the lease.
  void SetProgress(Handle task, TaskProgress progress) {
    const SteadyTime lease_end = now().steady + progress.lease;
    Place(task, std::move(progress), lease_end);
  }
  // The same for progress in the same state, whose lease runs on undisturbed.
  void AmendProgress(Handle task, TaskProgress progress) {
    Place(task, std::move(progress), record(task).lease_end);
  }
  // A null or default part has no row.
  void SetRepeat(Handle task, std::shared_ptr<const Repeat> repeat);
  void SetReplacement(Handle task, std::unique_ptr<TaskVersion> replacement);
  void SetOptions(Handle task, const TaskOptions& options);
  // Lets a lease that began before Keyspace::Resume run its length from then. Returns false if
  // that has passed too.
  bool RestartLease(Handle task);
  // Charges a leased task to a stream's credit, which gets it back when the lease ends.
  void Charge(Handle task, std::shared_ptr<Credit> credit);
  // If it was charged, the caller must tell the credit how the lease ended.
  CreditShare TakeShare(Handle task) { return tasks_.value(task).TakeShare(); }

  RateLimiter limiter_;
  Lineup lineup_;

 private:
  // What a queue does without until a task is leased or has a deadline.
  struct Indexes {
    std::array<TaskIndex, kTaskStateCount - 1> by_state;
    TaskIndex deadlines;
  };

  void Place(Handle task, TaskProgress&& progress, SteadyTime lease_end);
  void ChangeRareParts(Handle task, absl::FunctionRef<void(RareTaskParts&)> change);
  std::string_view GroupIn(const TaskRecord& record) const;
  TaskOptions OptionsIn(const TaskRecord& record) const;
  void Refund(Handle task);

  GroupRules group_rules() const;
  // These two are for a task that is in no index.
  void JoinGroup(TaskRecord& record, std::string_view name);
  void LeaveGroup(TaskRecord& record);
  void RequeueGroupOf(const TaskRecord& record, bool takes_turn = false);

  // Adds (sign 1) or takes away (sign -1) the memory of a record's progress.
  void CountProgress(const TaskRecord& record, int sign);

  const Indexes& indexes() const;
  Indexes& MutableIndexes();
  TaskIndex& MutableIndex(TaskState state) {
    return MutableIndexes().by_state[static_cast<int>(state) - 1];
  }
  void Index(Handle task, const TaskRecord& record);
  void Unindex(Handle task, const TaskRecord& record);
  absl::Status ApplyPut(Handle task, const Row& row, std::string_view value);
  void ApplyErase(Handle task, Table table);

  std::unique_ptr<QueueSettings> settings_;  // Null until it is configured.
  StringTable<TaskRecord> tasks_;
  std::unique_ptr<Indexes> indexes_;
  bool paused_ = false;
  uint32_t placed_ = 0;  // The tasks that are in an index.
  uint32_t pending_ = 0;
  uint32_t series_ = 0;
  size_t part_bytes_ = 0;      // What the records point to, or have reserved.
  size_t reserved_bytes_ = 0;  // This queue's part of the census's.
  uint64_t last_sequence_ = 0;
  WallTime last_due_at_once_;
  uint64_t revision_ = 0;
};

}  // namespace rung
