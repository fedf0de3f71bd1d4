#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/score_commands.h"
#include "core/keyspace/command.h"
#include "core/queue/tasks/lease_token.h"
#include "core/queue/tasks/task_commands.h"

namespace rung {

// Finishes a task, adds scores and schedules other tasks: all of that, or nothing. So what a task
// does in Rung happens exactly once, however often the task is delivered.
struct CompleteTask {
  struct FollowUp {
    auto reply_fields() const { return std::tie(id, due, outcome); }

    std::string id;
    WallTime due;
    ScheduleOutcome outcome;
  };
  struct Result {
    auto reply_fields() const { return std::tie(scores, tasks); }

    AddScores::Result scores;
    std::vector<FollowUp> tasks;
  };

  CommandInfo info() const;
  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::optional<LeaseToken> token;  // None for an AddScores call that has no `ack`.
  AddScores scores;
  std::vector<ScheduleTask> tasks;
  std::string_view traceparent;
  // For the scores. The follow-ups are few and small enough to count as one item beyond it.
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
