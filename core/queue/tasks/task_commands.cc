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

absl::Status CheckName(std::string_view field, std::string_view name, size_t limit) {
  RUNG_RETURN_IF_ERROR(CheckBytes(field, name.size(), limit));
  if (name.find('\0') == std::string_view::npos) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrFormat("%s holds a NUL, which no command line could name", field));
}

absl::Status CheckOptions(const ScheduleTask& command) {
  if (command.priority < 0 || command.priority > kPriorities.back()) {
    return absl::InvalidArgumentError(absl::StrFormat(
        "priority is %d; it must be from 1, which goes first, to 5", command.priority));
  }
  if (command.expire_after) {
    RUNG_RETURN_IF_ERROR(
        CheckSpan("expire_after", *command.expire_after, kShortestSpan, kMaxDelay));
  }
  if (!command.group.empty()) {
    RUNG_RETURN_IF_ERROR(CheckName("group", command.group, kMaxGroupBytes));
  }
  return command.headers.empty() ? absl::OkStatus() : TaskHeaders::Check(command.headers);
}

WallTime FirstDueTime(const ScheduleTask& command, WallTime now) {
  if (command.due) return *command.due;
  if (command.delay) return now + *command.delay;
  return command.repeat ? command.repeat->FirstRun(now) : now;
}

TaskVersion VersionToSchedule(const ScheduleTask& command, WallTime now) {
  return {FirstDueTime(command, now),
          std::string(command.payload),
          command.repeat,
          {command.priority == 0 ? kDefaultPriority : static_cast<Priority>(command.priority),
           std::string(command.group), command.expire_after.value_or(Duration::zero()),
           TaskHeaders(command.headers, command.traceparent)}};
}

Task CopyWithTimes(const FoundTask& found) {
  Task task = found.queue->Copy(found.handle);
  task.next_times = found.queue->NextTimes(found.handle);
  return task;
}

bool KeepsExisting(OnConflict policy, const TaskRecord& existing, WallTime due) {
  const TaskState state = existing.state();
  if (policy == OnConflict::kKeep || state == TaskState::kDone) return true;
  if (state != TaskState::kPending && !existing.replacement()) return false;
  const WallTime waiting = existing.replacement() ? existing.replacement()->due : existing.due();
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

absl::Status ScheduleTask::CheckFields(WallTime now) const {
  RUNG_RETURN_IF_ERROR(CheckName("id", id, kMaxTaskIdBytes));
  RUNG_RETURN_IF_ERROR(CheckBytes("payload", payload.size(), kMaxPayloadBytes));
  RUNG_RETURN_IF_ERROR(CheckOptions(*this));
  if (repeat && repeat->interval()) {
    RUNG_RETURN_IF_ERROR(
        CheckSpan("repeat.interval", *repeat->interval(), kShortestSpan, kMaxDelay));
  }
  if (due) return CheckDueTime(*due, now);
  return delay ? CheckDelay(*delay, now) : absl::OkStatus();
}

absl::Status ScheduleTask::CheckConflict(TaskState existing) const {
  if (on_conflict != OnConflict::kReject) return absl::OkStatus();
  return absl::AlreadyExistsError(absl::StrFormat(
      "task \"%s\" is already %s in queue \"%s\"; use another id or set on_conflict", id,
      StateName(existing), queue));
}

std::pair<Queue::Handle, ScheduleOutcome> ScheduleTask::Apply(Queue& target) const {
  TaskVersion version = VersionToSchedule(*this, target.NowFor(group));
  if (id.empty())
    return {target.Put(target.UnusedId(), std::move(version)), ScheduleOutcome::kCreated};
  const std::optional<Queue::Handle> existing = target.Find(id);
  if (!existing) return {target.Put(id, std::move(version)), ScheduleOutcome::kCreated};
  if (KeepsExisting(on_conflict, target.record(*existing), version.due)) {
    return {*existing, ScheduleOutcome::kKept};
  }
  return {*existing, on_conflict == OnConflict::kUpdate
                         ? target.Update(*existing, std::move(version), due || delay)
                         : target.Replace(*existing, std::move(version))};
}

absl::StatusOr<ScheduleTask::Result> ScheduleTask::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckFields(keyspace.now().wall));
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.FindOrCreate<Queue>(queue));
  if (const std::optional<Queue::Handle> existing = id.empty() ? std::nullopt : target->Find(id)) {
    RUNG_RETURN_IF_ERROR(CheckConflict(target->record(*existing).state()));
  }
  const auto [task, outcome] = Apply(*target);
  Result result{target->Outline(task), outcome};
  if (outcome == ScheduleOutcome::kKept) result.task.payload = target->record(task).payload();
  if (result.task.repeat) result.task.next_times = target->NextTimes(task);
  return result;
}

absl::StatusOr<Task> RescheduleTask::Run(Keyspace& keyspace) const {
  if (!due && !shift && !delay) return absl::InvalidArgumentError("set due_time, shift or delay");
  if (delay) RUNG_RETURN_IF_ERROR(CheckDelay(*delay, keyspace.now().wall));
  RUNG_ASSIGN_OR_RETURN(const FoundTask found, FindTask(keyspace, queue, id));
  const TaskProgress progress = found.queue->record(found.handle).progress();
  if (progress.state != TaskState::kPending) {
    return absl::FailedPreconditionError(
        absl::StrFormat("task \"%s\" is %s; only a pending task can be rescheduled", id,
                        StateName(progress.state)));
  }
  const WallTime moved = delay ? keyspace.now().wall + *delay
                               : due.value_or(progress.due) + shift.value_or(Duration::zero());
  RUNG_RETURN_IF_ERROR(CheckDueTime(moved, keyspace.now().wall));
  found.queue->Move(found.handle, moved);
  return CopyWithTimes(found);
}

absl::StatusOr<Task> CancelTask::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const FoundTask found, FindTask(keyspace, queue, id));
  Task task = found.queue->Copy(found.handle);
  found.queue->Erase(found.handle);
  return task;
}

absl::StatusOr<Task> GetTask::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const FoundTask found, FindTask(keyspace, queue, id));
  return CopyWithTimes(found);
}

absl::StatusOr<ListTasks::Result> ListTasks::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, 100));
  RUNG_RETURN_IF_ERROR(filter.Check());
  const Listing listing("ListTasks", queue, StateName(state), filter.id_prefix, filter.group,
                        filter.contains);
  Result page = std::exchange(so_far, {});
  RUNG_ASSIGN_OR_RETURN(const std::string position,
                        listing.PositionOf(page.has_room ? page.next_page_token : page_token));
  RUNG_ASSIGN_OR_RETURN(const TaskIndex::Entry start, EntryAtPosition(position));
  RUNG_ASSIGN_OR_RETURN(const Queue* source, keyspace.Find<Queue>(queue));
  page = {std::move(page.tasks)};
  if (source == nullptr) return page;

  FilterSlice slice(filter, *source);
  size_t bytes = ReplySize(page.tasks);
  source->index(state).VisitFrom(start, [&](const TaskIndex::Entry& entry) {
    const bool full = page.tasks.size() == count || (!page.tasks.empty() && bytes >= reply_budget);
    if (full || slice.used_up()) {
      page.next_page_token = listing.TokenFor(PositionOfEntry(entry));
      page.has_room = !full;
      return false;
    }
    if (slice.Matches(entry.task) && !source->Lapsed(entry.task)) {
      bytes += ReplySize(page.tasks.emplace_back(source->Outline(entry.task)));
    }
    return true;
  });
  keyspace.CountWork(slice.work());
  return page;
}

}  // namespace rung
