// Commands on tasks by id.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "core/keyspace/command.h"
#include "core/queue/tasks/task.h"
#include "core/queue/tasks/task_filter.h"

namespace rung {

class Queue;

enum class OnConflict : uint8_t { kReject, kKeep, kReplace, kEarlier, kLater, kUpdate };

struct ScheduleTask {
  static constexpr CommandInfo kInfo{"Schedule", Role::kWrite, Growth::kGrows};
  struct Result {
    auto reply_fields() const { return std::tie(task, outcome); }

    Task task;  // With its payload only if it was kept.
    ScheduleOutcome outcome;
  };

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  // The steps of Run, for a command that schedules tasks along with other work. The second is for
  // an id that is taken by a task in this state. The third gives the task that then has the id.
  absl::Status CheckFields(WallTime now) const;
  absl::Status CheckConflict(TaskState existing) const;
  std::pair<uint32_t, ScheduleOutcome> Apply(Queue& target) const;

  std::string_view queue;
  std::string_view id;  // Empty: generated.
  std::string_view payload;
  std::optional<WallTime> due;
  std::optional<Duration> delay;
  OnConflict on_conflict = OnConflict::kReject;
  std::shared_ptr<const Repeat> repeat;
  int64_t priority = 0;  // Zero means the default.
  std::string_view group;
  std::optional<Duration> expire_after;
  std::vector<TaskHeaders::Header> headers;
  std::string_view traceparent;
};

struct RescheduleTask {
  static constexpr CommandInfo kInfo{"Reschedule", Role::kWrite, Growth::kNone};
  using Result = Task;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
  std::string_view id;
  std::optional<WallTime> due;
  std::optional<Duration> shift;
  std::optional<Duration> delay;
};

struct CancelTask {
  static constexpr CommandInfo kInfo{"Cancel", Role::kWrite, Growth::kNone};
  using Result = Task;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
  std::string_view id;
};

struct GetTask {
  static constexpr CommandInfo kInfo{"GetTask", Role::kRead, Growth::kNone};
  using Result = Task;

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
  std::string_view id;
};

// Every slice gives a page that is right, if short, and the next slice goes on filling it.
struct ListTasks {
  static constexpr CommandInfo kInfo{"ListTasks", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(tasks, next_page_token); }

    std::vector<Task> tasks;  // Without payloads.
    std::string next_page_token;
    bool has_room = false;  // For the tasks after the token.
  };

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(Result& page) {
    if (!page.has_room || in_batch) return false;
    so_far = std::move(page);
    return true;
  }

  std::string_view queue;
  TaskState state = TaskState::kPending;
  int64_t page_size = 0;
  std::string_view page_token;
  TaskFilter filter;
  size_t reply_budget = kReplyBudgetBytes;
  bool in_batch = false;
  mutable Result so_far;  // Run moves it into its result.
};

}  // namespace rung
