#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "core/base/time.h"
#include "core/queue/attributes/priority.h"
#include "core/queue/lineup/groups.h"
#include "core/queue/lineup/merged_index.h"
#include "core/queue/lineup/task_index.h"

namespace rung {

// A queue's pending tasks, and the choice of the next: the best priority that has a task to give,
// and there the group whose turn it is. Tasks with no group take their turn as one.
//
// Until a task has a priority or a group, this is one index in order of due time.
class Lineup {
 public:
  // `group` may be null. For a task that has one, call Groups::Requeue afterwards.
  void Add(const Candidate& task, Group* group);
  void Remove(const Candidate& task, Group* group);
  // The tasks with no group have had their turn at this priority.
  void EndUngroupedTurn(Priority priority, WallTime now);

  // A task that is due, and that its group does not hold back.
  std::optional<uint32_t> Next(WallTime now);
  // When Next will have a task if nothing changes, or never. It may be in the past.
  WallTime NextTime() const;

  // By due time.
  MergedIndex All() const;
  MergedIndex Of(Priority priority) const;
  // Null until a task has had a priority or a group.
  Groups* groups() const { return rest_ ? &rest_->groups : nullptr; }
  Groups& StartGroups();
  size_t bytes() const;
  Encoding encoding() const { return rest_ ? Encoding::kBtree : plain_.encoding(); }

 private:
  struct Rest {
    ByPriority<TaskIndex> ungrouped;  // But for the default priority.
    ByPriority<Turn> ungrouped_turns;
    ByPriority<TaskIndex> grouped;
    Groups groups;
  };

  const TaskIndex& Ungrouped(Priority priority) const {
    return priority == kDefaultPriority ? plain_ : rest_->ungrouped[priority];
  }
  TaskIndex& IndexFor(Priority priority, const Group* group);
  std::optional<uint32_t> NextByTurn(WallTime now);

  TaskIndex plain_;  // The tasks with no group and the default priority.
  std::unique_ptr<Rest> rest_;
};

}  // namespace rung
