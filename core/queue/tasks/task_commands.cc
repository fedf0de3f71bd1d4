#include "core/queue/tasks/task_commands.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/page_token.h"
#include "core/queue/policy/limits.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

struct FoundTask {
  Queue* queue;
  Queue::Handle handle;
};

absl::StatusOr<FoundTask> FindTask(Keyspace& keyspace, std::string_view name, std::string_view id) {
  if (id.empty()) return absl::InvalidArgumentError("id is empty; name a task");
  RUNG_ASSIGN_OR_RETURN(Queue * queue, keyspace.Find<Queue>(name));
  if (const auto task = queue ? queue->Find(id) : std::nullopt) return FoundTask{queue, *task};
  RUNG_RETURN_IF_ERROR(CheckBytes("id", id.size(), kMaxTaskIdBytes));
  return absl::NotFoundError(absl::StrFormat("queue \"%s\" has no task \"%s\"", name, id));
}

absl::StatusOr<TaskVersion> VersionToSchedule(const ScheduleTask& command, WallTime now) {
  RUNG_RETURN_IF_ERROR(CheckBytes("id", command.id.size(), kMaxTaskIdBytes));
  if (command.id.find('\0') != std::string_view::npos) {
    return absl::InvalidArgumentError("id holds a NUL, which no command line could name");
  }
  RUNG_RETURN_IF_ERROR(CheckBytes("payload", command.payload.size(), kMaxPayloadBytes));
  const Repeat* repeat = command.repeat.get();
  if (repeat && repeat->interval()) {
    RUNG_RETURN_IF_ERROR(
        CheckSpan("repeat.interval", *repeat->interval(), kShortestSpan, kMaxDelay));
  }
  WallTime due = repeat ? repeat->FirstRun(now) : now;
  if (command.due) {
    RUNG_RETURN_IF_ERROR(CheckDueTime(*command.due, now));
    due = *command.due;
  } else if (command.delay) {
    RUNG_RETURN_IF_ERROR(CheckDelay(*command.delay, now));
    due = now + *command.delay;
  }
  return TaskVersion{due, std::string(command.payload), command.repeat};
}

bool KeepsExisting(OnConflict policy, const TaskRecord& existing, WallTime due) {
  const TaskState state = existing.progress.state;
  if (policy == OnConflict::kKeep || state == TaskState::kDone) return true;
  if (state != TaskState::kPending && !existing.replacement) return false;
  const WallTime waiting = existing.replacement ? existing.replacement->due : existing.progress.due;
  return (policy == OnConflict::kEarlier && due >= waiting) ||
         (policy == OnConflict::kLater && due <= waiting);
}

// A page starts at a place in the order, so tasks that stand still are listed once.
std::string PositionOfEntry(const TaskIndex::Entry& start) {
  return ByteWriter().Fixed64(start.time).Fixed64(start.sequence).str();
}

absl::StatusOr<TaskIndex::Entry> EntryAtPosition(std::string_view position) {
  ByteReader in(position);
  const TaskIndex::Entry start{.time = in.Fixed64(), .sequence = in.Fixed64()};
  if (position.empty() || in.done()) return start;
  return ForeignPageToken();
}

}  // namespace

absl::StatusOr<ScheduleTask::Result> ScheduleTask::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(TaskVersion version, VersionToSchedule(*this, keyspace.now().wall));
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.FindOrCreate<Queue>(queue));
  const std::optional<Queue::Handle> existing = id.empty() ? std::nullopt : target->Find(id);
  if (!existing) {
    const Queue::Handle task = id.empty() ? target->Put(target->UnusedId(), std::move(version))
                                          : target->Put(id, std::move(version));
    return Result{target->Outline(task), ScheduleOutcome::kCreated};
  }

  const TaskRecord& record = target->record(*existing);
  if (on_conflict == OnConflict::kReject) {
    return absl::AlreadyExistsError(absl::StrFormat(
        "task \"%s\" is already %s in queue \"%s\"; use another id or set on_conflict", id,
        StateName(record.progress.state), queue));
  }
  if (KeepsExisting(on_conflict, record, version.due)) {
    return Result{target->Copy(*existing), ScheduleOutcome::kKept};
  }
  const ScheduleOutcome outcome = on_conflict == OnConflict::kUpdate
                                      ? target->Update(*existing, std::move(version), due || delay)
                                      : target->Replace(*existing, std::move(version));
  return Result{target->Outline(*existing), outcome};
}

absl::StatusOr<Task> RescheduleTask::Run(Keyspace& keyspace) const {
  if (!due && !shift && !delay) return absl::InvalidArgumentError("set due_time, shift or delay");
  if (delay) RUNG_RETURN_IF_ERROR(CheckDelay(*delay, keyspace.now().wall));
  RUNG_ASSIGN_OR_RETURN(const FoundTask found, FindTask(keyspace, queue, id));
  const TaskProgress& progress = found.queue->record(found.handle).progress;
  if (progress.state != TaskState::kPending) {
    return absl::FailedPreconditionError(
        absl::StrFormat("task \"%s\" is %s; only a pending task can be rescheduled", id,
                        StateName(progress.state)));
  }
  const WallTime moved = delay ? keyspace.now().wall + *delay
                               : due.value_or(progress.due) + shift.value_or(Duration::zero());
  RUNG_RETURN_IF_ERROR(CheckDueTime(moved, keyspace.now().wall));
  found.queue->Move(found.handle, moved);
  return found.queue->Copy(found.handle);
}

absl::StatusOr<Task> CancelTask::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const FoundTask found, FindTask(keyspace, queue, id));
  Task task = found.queue->Copy(found.handle);
  found.queue->Erase(found.handle);
  return task;
}

absl::StatusOr<Task> GetTask::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const FoundTask found, FindTask(keyspace, queue, id));
  return found.queue->Copy(found.handle);
}

absl::StatusOr<ListTasks::Result> ListTasks::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, 100));
  const Listing listing("ListTasks", queue, StateName(state));
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  RUNG_ASSIGN_OR_RETURN(const TaskIndex::Entry start, EntryAtPosition(position));
  RUNG_ASSIGN_OR_RETURN(const Queue* source, keyspace.Find<Queue>(queue));
  Result page;
  if (source == nullptr) return page;

  size_t visited = 0;
  size_t bytes = 0;
  source->index(state).VisitFrom(start, [&](const TaskIndex::Entry& entry) {
    if (visited++ == count || bytes >= reply_budget) {
      page.next_page_token = listing.TokenFor(PositionOfEntry(entry));
      return false;
    }
    if (!source->Lapsed(entry.task)) {
      bytes += ReplySize(page.tasks.emplace_back(source->Outline(entry.task)));
    }
    return true;
  });
  return page;
}

}  // namespace rung
