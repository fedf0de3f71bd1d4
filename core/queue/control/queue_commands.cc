#include "core/queue/control/queue_commands.h"

#include <algorithm>
#include <limits>

#include "absl/functional/function_ref.h"
#include "core/base/page_token.h"
#include "core/queue/policy/limits.h"
#include "core/queue/tasks/queue.h"

namespace rung {
namespace {

// About a millisecond's work.
constexpr size_t kTasksPerSlice = 1'000;

QueueSummary Summarize(const Queue& queue) {
  return {.name = std::string(queue.name()),
          .settings = queue.settings(),
          .paused = queue.paused(),
          .pending = queue.index(TaskState::kPending).size(),
          .due = queue.CountDue(),
          .leased = queue.index(TaskState::kLeased).size(),
          .dead = queue.index(TaskState::kDead).size(),
          .done = queue.index(TaskState::kDone).size(),
          .oldest_due_age = queue.OldestDueAge()};
}

// `handle` must take the task out of the state.
TasksHandled HandleSlice(Queue* queue, TaskState state, TasksHandled so_far,
                         absl::FunctionRef<void(Queue::Handle)> handle) {
  if (queue == nullptr || queue->index(state).empty()) return {so_far.count};
  const TaskIndex& tasks = queue->index(state);
  if (!so_far.cursor) so_far.cursor = {queue->id(), queue->revision(), {}, tasks.last()};
  TasksHandled::Cursor& cursor = *so_far.cursor;
  if (cursor.queue != queue->id()) return {so_far.count};

  // Erasing a task may give another a new handle, so each is found afresh, by time and sequence.
  cursor.last.task = std::numeric_limits<Queue::Handle>::max();
  for (size_t i = 0; i < kTasksPerSlice; ++i) {
    const std::optional<TaskIndex::Entry> entry = tasks.FirstFrom(cursor.next);
    if (!entry || *entry > cursor.last) return {so_far.count};
    cursor.next = {entry->time, entry->sequence};
    if (queue->record(entry->task).revision > cursor.revision) {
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
    if (!task || queue.record(*task).progress.state != TaskState::kDead) continue;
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
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  return HandleSlice(target, state, so_far, [&](Queue::Handle task) { target->Erase(task); });
}

absl::StatusOr<TasksHandled> RedriveTasks::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckCount("ids", ids.size(), kMaxTasksPerCall));
  RUNG_ASSIGN_OR_RETURN(Queue * target, keyspace.Find<Queue>(queue));
  if (target != nullptr && !ids.empty()) return TasksHandled{RedriveByIds(*target, ids)};
  return HandleSlice(target, TaskState::kDead, so_far,
                     [&](Queue::Handle task) { target->Redrive(task); });
}

}  // namespace rung
