#include "core/queue/control/queue_commands.h"

#include <algorithm>
#include <limits>

#include "absl/functional/function_ref.h"
#include "core/base/page_token.h"
#include "core/queue/policy/limits.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

QueueSummary Summarize(const Queue& queue) {
  const Groups* groups = queue.lineup().groups();
  QueueSummary summary{.name = std::string(queue.name()),
                       .settings = queue.settings(),
                       .paused = queue.paused(),
                       .leased = queue.index(TaskState::kLeased).size(),
                       .dead = queue.index(TaskState::kDead).size(),
                       .done = queue.index(TaskState::kDone).size(),
                       .groups = groups ? groups->size() : 0};
  for (const Priority priority : kPriorities) {
    const MergedIndex tasks = queue.lineup().Of(priority);
    if (tasks.empty()) continue;
    const PriorityBacklog& backlog = summary.priorities.emplace_back(
        PriorityBacklog{priority, tasks.size(), queue.CountDue(tasks), queue.OldestDueAge(tasks)});
    summary.pending += backlog.pending;
    summary.due += backlog.due;
    summary.oldest_due_age = std::max(summary.oldest_due_age, backlog.oldest_due_age);
  }
  return summary;
}

// `handle` must take the task out of the state.
TasksHandled HandleSlice(Queue* queue, TaskState state, const TaskFilter& filter,
                         TasksHandled so_far, absl::FunctionRef<void(Queue::Handle)> handle) {
  if (queue == nullptr || queue->index(state).empty()) return {so_far.count};
  const MergedIndex tasks = queue->index(state);
  if (!so_far.cursor) so_far.cursor = {queue->id(), queue->revision(), {}, tasks.last()};
  TasksHandled::Cursor& cursor = *so_far.cursor;
  if (cursor.queue != queue->id()) return {so_far.count};

  // Erasing a task may give another a new handle, so each is found afresh, by time and sequence.
  cursor.last.task = std::numeric_limits<Queue::Handle>::max();
  for (FilterSlice slice(filter, *queue); !slice.used_up();) {
    const std::optional<TaskIndex::Entry> entry = tasks.FirstFrom(cursor.next);
    if (!entry || *entry > cursor.last) return {so_far.count};
    cursor.next = {entry->time, entry->sequence};
    if (!slice.Matches(entry->task) || queue->record(entry->task).revision > cursor.revision) {
      ++cursor.next.sequence;
    } else {
      handle(entry->task);
      ++so_far.count;
    }
  }
  return so_far;
}

size_t RedriveByIds(Queue& queue, const std::vector<std::string_view>& ids) {
  size_t count = 0;
  for (const std::string_view id : ids) {
    const std::optional<Queue::Handle> task = queue.Find(id);
    if (!task || queue.record(*task).state() != TaskState::kDead) continue;
    queue.Redrive(*task);
    ++count;
  }
  return count;
}

}  // namespace

absl::StatusOr<QueueSummary> GetQueue::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const Queue* found, keyspace.Find<Queue>(queue));
  return found ? Summarize(*found) : QueueSummary{.name = std::string(queue)};
}

absl::StatusOr<ListQueues::Result> ListQueues::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("page_size", page_size, 100));
  const Listing listing("ListQueues", prefix);
  RUNG_ASSIGN_OR_RETURN(const std::string first_name, listing.PositionOf(page_token));
  std::vector<std::string> names =
      keyspace.ListNames(Queue::kType, std::max<std::string_view>(prefix, first_name), count + 1);
  std::erase_if(names, [&](const std::string& name) { return !name.starts_with(prefix); });
  Result page;
  if (names.size() > count) {
    page.next_page_token = listing.TokenFor(names.back());
    names.pop_back();
  }
  for (const std::string& name : names) {
    RUNG_ASSIGN_OR_RETURN(const Queue* queue, keyspace.Find<Queue>(name));
    if (queue != nullptr) page.queues.push_back(Summarize(*queue));
  }
  return page;
}

absl::StatusOr<QueueSummary> UpdateQueue::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  const QueueSettings settings = change.AppliedTo(target ? target->settings() : QueueSettings());
  RUNG_RETURN_IF_ERROR(settings.Check());
  if (target == nullptr) target = &keyspace.Create<Queue>(queue);
  target->SetSettings(settings);
  return Summarize(*target);
}

absl::StatusOr<QueueSummary> PauseQueue::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  if (target == nullptr && paused) target = &keyspace.Create<Queue>(queue);
  if (target != nullptr) target->Pause(paused);
  return GetQueue{queue}.Run(keyspace);
}

absl::StatusOr<TasksHandled> PurgeTasks::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(filter.Check());
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  return HandleSlice(target, state, filter, so_far,
                     [&](Queue::Handle task) { target->Erase(task); });
}

absl::StatusOr<TasksHandled> RedriveTasks::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckCount("ids", ids.size(), kMaxTasksPerCall));
  RUNG_RETURN_IF_ERROR(filter.Check());
  if (!ids.empty() && !filter.empty()) {
    return absl::InvalidArgumentError("give ids or filters, not both");
  }
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  if (target != nullptr && !ids.empty()) return TasksHandled{RedriveByIds(*target, ids)};
  return HandleSlice(target, TaskState::kDead, filter, so_far,
                     [&](Queue::Handle task) { target->Redrive(task); });
}

absl::StatusOr<CancelTasks::Result> CancelTasks::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(filter.Check());
  if (filter.empty()) {
    return absl::InvalidArgumentError("set id_prefix, group or contains; Purge removes all tasks");
  }
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  if (target == nullptr) return Result{so_far.count};
  Result::Cursor cursor =
      so_far.cursor.value_or(Result::Cursor{target->id(), target->revision(), keyspace.now().wall});
  if (cursor.queue != target->id()) return Result{so_far.count};

  // Erasing a task may give another a new handle, so they are gathered by id.
  std::vector<std::string> ids;
  FilterSlice slice(filter, *target);
  cursor.scan = target->Scan(cursor.scan, [&](Queue::Handle task) {
    const TaskRecord& record = target->record(task);
    const bool is_new =
        record.revision > cursor.revision && record.progress().created > cursor.start;
    if (slice.Matches(task) && !is_new && record.state() != TaskState::kDone) {
      ids.emplace_back(target->IdOf(task));
    }
    return !slice.used_up();
  });
  for (const std::string& id : ids) target->Erase(target->Find(id).value());
  return Result{so_far.count + ids.size(), cursor.scan == 0 ? std::nullopt : std::optional(cursor)};
}

}  // namespace rung
