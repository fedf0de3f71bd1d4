#include "core/board/seasons/close_task.h"

#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/json.h"
#include "core/keyspace/keyspace.h"
#include "core/queue/control/queue_commands.h"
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

std::string ClosePayload(std::string_view board, std::string_view season) {
  return absl::StrFormat(R"({"board": %s, "season": %s})", JsonString(board), JsonString(season));
}

}  // namespace

absl::StatusOr<std::string> ScheduleForClose(Keyspace& keyspace, std::string_view queue,
                                             std::string_view payload, WallTime due) {
  const Keyspace::TimeWork time_work(keyspace);
  if (NamesABoard(keyspace, std::string(queue))) {
    return absl::FailedPreconditionError(absl::StrFormat("\"%s\" is a board, not a queue", queue));
  }
  const ScheduleTask schedule{.queue = queue, .payload = payload, .due = due};
  RUNG_ASSIGN_OR_RETURN(ScheduleTask::Result scheduled, schedule.Run(keyspace));
  return std::move(scheduled.task.id);
}

bool PauseCloseQueue(Keyspace& keyspace, std::string_view queue) {
  return !NamesABoard(keyspace, std::string(queue)) && PauseQueue{queue}.Run(keyspace).ok();
}

absl::StatusOr<CloseTask> CloseTask::Schedule(Keyspace& keyspace, std::string_view queue,
                                              std::string_view board, std::string_view season,
                                              WallTime due) {
  const std::string key = CloseTaskKey(board, season);
  CloseTask task{.queue = std::string(queue)};
  RUNG_ASSIGN_OR_RETURN(task.id,
                        ScheduleForClose(keyspace, queue, ClosePayload(board, season), due));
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
  return task && found->record(*task).state() != TaskState::kDone;
}

void CloseTask::MakeDue(Keyspace& keyspace) const {
  if (!IsUnfinished(keyspace)) return;
  const Keyspace::TimeWork time_work(keyspace);
  RescheduleTask{.queue = queue, .id = id, .delay = Duration::zero()}.Run(keyspace).IgnoreError();
}

void CloseTask::Readdress(Keyspace& keyspace, std::string_view board,
                          std::string_view season) const {
  const std::string key = CloseTaskKey(board, season);
  const std::string payload = ClosePayload(board, season);
  if (!IsUnfinished(keyspace)) return;
  const Keyspace::TimeWork time_work(keyspace);
  Queue& holder = *keyspace.Find<Queue>(queue).value();
  holder.SetPayload(*holder.Find(id), payload);
  keyspace.close_tasks().Put(key, Encode());
}

std::string CloseTask::Encode() const { return ByteWriter().Bytes(queue).Raw(id).str(); }

CloseTask CloseTask::Decode(std::string_view bytes) {
  ByteReader in(bytes);
  return {.queue = std::string(in.Bytes()), .id = std::string(in.Rest())};
}

}  // namespace rung
