// Commands on tasks by id.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/keyspace/command.h"
#include "core/queue/tasks/task.h"

namespace rung {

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

  std::string_view queue;
  std::string_view id;  // Empty: generated.
  std::string_view payload;
  std::optional<WallTime> due;
  std::optional<Duration> delay;
  OnConflict on_conflict = OnConflict::kReject;
  std::shared_ptr<const Repeat> repeat;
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

struct ListTasks {
  static constexpr CommandInfo kInfo{"ListTasks", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(tasks, next_page_token); }

    std::vector<Task> tasks;  // Without payloads.
    std::string next_page_token;
  };

  void ForEachKey(KeyVisitor visit) const { visit("queue", queue); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view queue;
  TaskState state = TaskState::kPending;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
