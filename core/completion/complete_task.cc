#include "core/completion/complete_task.h"

#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_format.h"
#include "core/base/reason.h"
#include "core/queue/policy/limits.h"
#include "core/queue/tasks/lease_commands.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

// Plays follow-ups through in order without changing anything, to find any that would be refused.
class FollowUpRehearsal {
 public:
  FollowUpRehearsal(const CompleteTask& command, Keyspace& keyspace)
      : token_(command.token), keyspace_(keyspace) {
    for (const AddScore& add : command.scores.scores) boards_.insert(add.board);
  }

  absl::Status Try(const ScheduleTask& task) {
    RUNG_RETURN_IF_ERROR(task.CheckFields(keyspace_.now().wall));
    if (boards_.contains(task.queue)) {
      return absl::FailedPreconditionError(
          absl::StrFormat("\"%s\" is also the board of one of the scores", task.queue));
    }
    RUNG_ASSIGN_OR_RETURN(const Queue* queue, keyspace_.Find<Queue>(task.queue));
    if (queue != nullptr) RUNG_RETURN_IF_ERROR(Keyspace::CheckRoom(*queue));
    if (task.id.empty()) return absl::OkStatus();
    if (!ids_.emplace(task.queue, task.id).second) return task.CheckConflict(TaskState::kPending);
    const std::optional<TaskState> state = queue ? StateOfId(*queue, task.id) : std::nullopt;
    return state ? task.CheckConflict(*state) : absl::OkStatus();
  }

 private:
  // A follow-up may take the id of the task that is being finished.
  std::optional<TaskState> StateOfId(const Queue& queue, std::string_view id) const {
    const std::optional<Queue::Handle> task = queue.Find(id);
    if (!task) return std::nullopt;
    const bool finishing =
        token_ && token_->queue == queue.name() && queue.FindRun(*token_) == task;
    return finishing ? queue.StateAfterFinish(*task) : queue.record(*task).state();
  }

  const std::optional<LeaseToken>& token_;
  Keyspace& keyspace_;
  absl::flat_hash_set<std::string_view> boards_;
  absl::flat_hash_set<std::pair<std::string_view, std::string_view>> ids_;
};

absl::Status CheckFollowUps(const CompleteTask& command, Keyspace& keyspace) {
  if (command.tasks.empty()) return absl::OkStatus();
  RUNG_RETURN_IF_ERROR(CheckCount("tasks", command.tasks.size(), kMaxFollowUps));
  FollowUpRehearsal rehearsal(command, keyspace);
  for (size_t i = 0; i < command.tasks.size(); ++i) {
    if (const absl::Status status = rehearsal.Try(command.tasks[i]); !status.ok()) {
      return WithMessage(status, absl::StrFormat("tasks[%d]: %s", i, status.message()));
    }
  }
  return absl::OkStatus();
}

}  // namespace

CommandInfo CompleteTask::info() const {
  if (!token) return {"AddScores", Role::kWrite, Growth::kGrows};
  const bool adds = !scores.scores.empty() || !tasks.empty();
  return {"Complete", Role::kWrite, adds ? Growth::kDrains : Growth::kNone};
}

void CompleteTask::ForEachKey(KeyVisitor visit) const {
  scores.ForEachKey(visit);
  for (const ScheduleTask& task : tasks) visit("tasks.queue", task.queue);
  if (token) visit("the delivery's queue", token->queue);
}

absl::StatusOr<CompleteTask::Result> CompleteTask::Run(Keyspace& keyspace) const {
  if (token) RUNG_RETURN_IF_ERROR(CheckToken(keyspace, *token));
  RUNG_RETURN_IF_ERROR(CheckFollowUps(*this, keyspace));
  if (info().growth == Growth::kDrains) RUNG_RETURN_IF_ERROR(CheckRoomToFinish(keyspace, *token));
  RUNG_ASSIGN_OR_RETURN(const size_t spare_bytes, scores.Check(keyspace, reply_budget));

  Result result{.scores = scores.Apply(keyspace, spare_bytes)};
  if (token) FinishTask(keyspace, *token);
  result.tasks.reserve(tasks.size());
  keyspace.CountWork(tasks.size());
  for (ScheduleTask task : tasks) {
    task.traceparent = traceparent;
    Queue* queue = keyspace.Find<Queue>(task.queue).value();
    if (queue == nullptr) queue = &keyspace.Create<Queue>(task.queue);
    const auto [handle, outcome] = task.Apply(*queue);
    result.tasks.push_back(
        {std::string(queue->IdOf(handle)), queue->record(handle).due(), outcome});
  }
  return result;
}

}  // namespace rung
