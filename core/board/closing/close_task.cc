#include "core/board/closing/close_task.h"

#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/json.h"
#include "core/keyspace/keyspace.h"
#include "core/queue/tasks/queue.h"
#include "core/queue/tasks/task_commands.h"

namespace rung {
namespace {

// Looking up a board would make it catch up, and it could be the one that is doing so now.
bool NamesABoard(const Keyspace& keyspace, const std::string& key) {
  return keyspace.ListNames(ValueType::kBoard, key, 1) == std::vector{key};
}

std::string CloseTaskKey(std::string_view board, std::string_view season) {
  return ByteWriter().Bytes(board).Raw(season).str();
}

// Checking two records for each one added keeps those of finished tasks from piling up.
void ForgetSomeFinishedTasks(Keyspace& keyspace) {
  const StringTable<std::string>& rows = keyspace.close_tasks().rows();
  for (int i = 0; i < 2 && !rows.empty(); ++i) {
    const auto row = rows.HandleAt(keyspace.random()() % rows.size());
    if (!CloseTask::Decode(rows.value(row)).IsUnfinished(keyspace)) {
      keyspace.close_tasks().Erase(std::string(rows.key(row)));
    }
  }
}

}  // namespace

absl::StatusOr<CloseTask> CloseTask::Schedule(Keyspace& keyspace, std::string_view queue,
                                              std::string_view board, std::string_view season,
                                              WallTime due) {
  const Keyspace::TimeWork time_work(keyspace);
  CloseTask task{.queue = std::string(queue)};
  if (NamesABoard(keyspace, task.queue)) {
    return absl::FailedPreconditionError(absl::StrFormat("\"%s\" is a board, not a queue", queue));
  }
  // These come first, because a lookup can drop an expired key, which ends the life of `board`.
  const std::string key = CloseTaskKey(board, season);
  const std::string payload =
      absl::StrFormat(R"({"board": %s, "season": %s})", JsonString(board), JsonString(season));
  const ScheduleTask schedule{.queue = queue, .payload = payload, .due = due};
  RUNG_ASSIGN_OR_RETURN(const ScheduleTask::Result scheduled, schedule.Run(keyspace));
  task.id = scheduled.task.id;
  ForgetSomeFinishedTasks(keyspace);
  keyspace.close_tasks().Put(key, task.Encode());
  return task;
}

std::optional<CloseTask> CloseTask::FindUnfinished(Keyspace& keyspace, std::string_view board,
                                                   std::string_view season) {
  const std::string* row = keyspace.close_tasks().rows().Find(CloseTaskKey(board, season));
  if (row == nullptr) return std::nullopt;
  const CloseTask task = Decode(*row);
  return task.IsUnfinished(keyspace) ? std::optional(task) : std::nullopt;
}

bool CloseTask::IsUnfinished(Keyspace& keyspace) const {
  if (NamesABoard(keyspace, queue)) return false;
  const Queue* found = keyspace.Find<Queue>(queue).value_or(nullptr);
  const std::optional<Queue::Handle> task = found != nullptr ? found->Find(id) : std::nullopt;
  return task && found->record(*task).progress.state != TaskState::kDone;
}

void CloseTask::MakeDue(Keyspace& keyspace) const {
  if (!IsUnfinished(keyspace)) return;
  const Keyspace::TimeWork time_work(keyspace);
  RescheduleTask{.queue = queue, .id = id, .delay = Duration::zero()}.Run(keyspace).IgnoreError();
}

std::string CloseTask::Encode() const { return ByteWriter().Bytes(queue).Raw(id).str(); }

CloseTask CloseTask::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  return {.queue = std::string(in.Bytes()), .id = std::string(in.Rest())};
}

}  // namespace rung
