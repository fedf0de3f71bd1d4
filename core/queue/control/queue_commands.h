// Commands on whole queues.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/keyspace/command.h"
#include "core/queue/lineup/task_index.h"
#include "core/queue/policy/settings.h"
#include "core/queue/tasks/task.h"
#include "core/queue/tasks/task_filter.h"

namespace rung {

struct PriorityBacklog {
  Priority priority;
  size_t pending = 0;
  size_t due = 0;
  Duration oldest_due_age{};
};

// queue.proto describes each field.
struct QueueSummary {
  std::string name;
  QueueSettings settings;
  bool paused = false;
  size_t pending = 0;
  size_t due = 0;
  size_t leased = 0;
  size_t dead = 0;
  size_t done = 0;
  Duration oldest_due_age{};
  std::vector<PriorityBacklog> priorities;
  size_t groups = 0;

  auto reply_fields() const {
    return std::tie(name, settings, paused, pending, due, leased, dead, done, oldest_due_age,
                    priorities, groups);
  }
};

struct GetQueue {
  static constexpr CommandInfo kInfo{"GetQueue", Role::kRead, Growth::kNone};
  using Result = QueueSummary;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
};

struct ListQueues {
  static constexpr CommandInfo kInfo{"ListQueues", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(queues, next_page_token); }

    std::vector<QueueSummary> queues;  // In order of name.
    std::string next_page_token;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view prefix;
  int64_t page_size = 0;
  std::string_view page_token;
};

struct UpdateQueue {
  static constexpr CommandInfo kInfo{"UpdateQueue", Role::kOperator, Growth::kGrows};
  using Result = QueueSummary;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
  QueueSettingsChange change;
};

struct PauseQueue {
  using Result = QueueSummary;

  CommandInfo info() const {
    if (paused) return {"PauseQueue", Role::kOperator, Growth::kGrows};
    return {"ResumeQueue", Role::kOperator, Growth::kNone};
  }
  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
  bool paused = true;  // False resumes.
};

// How far a command has got that works, in slices, through the tasks in one state. It passes over
// any task that has been added or changed since it began.
struct TasksHandled {
  struct Cursor {
    ValueId queue;
    uint64_t revision;  // The queue's, at the start.
    TaskIndex::Entry next;
    TaskIndex::Entry last;
  };

  size_t count = 0;
  std::optional<Cursor> cursor;  // None before the first slice, and after the last.
};

struct PurgeTasks {
  static constexpr CommandInfo kInfo{"Purge", Role::kOperator, Growth::kNone};
  using Result = TasksHandled;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) { return (so_far = result).cursor.has_value(); }

  std::string_view queue;
  TaskState state = TaskState::kDead;
  TaskFilter filter;
  TasksHandled so_far;
};

struct RedriveTasks {
  static constexpr CommandInfo kInfo{"Redrive", Role::kOperator, Growth::kNone};
  using Result = TasksHandled;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) { return (so_far = result).cursor.has_value(); }

  std::string_view queue;
  std::vector<std::string_view> ids;  // None: all that match the filter.
  TaskFilter filter;
  TasksHandled so_far;
};

// Removes the unfinished tasks that match, even those that change state while it runs. It passes
// over any that were scheduled after it began.
struct CancelTasks {
  static constexpr CommandInfo kInfo{"CancelTasks", Role::kWrite, Growth::kNone,
                                     Auditing::kIfChanged};
  struct Result {
    struct Cursor {
      ValueId queue;
      uint64_t revision;  // The queue's, at the start.
      WallTime start;
      uint64_t scan = 0;
    };

    size_t count = 0;
    std::optional<Cursor> cursor;  // None before the first slice, and after the last.
  };

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) { return (so_far = result).cursor.has_value(); }

  std::string_view queue;
  TaskFilter filter;
  Result so_far;
};

}  // namespace rung
