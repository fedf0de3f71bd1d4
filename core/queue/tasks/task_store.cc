#include "core/queue/tasks/task_store.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "core/container/sort_key.h"

namespace rung {
namespace {

TaskIndex::Entry IndexEntry(TaskStore::Handle task, const TaskRecord& record) {
  const TaskProgress& progress = record.progress;
  const bool leased = progress.state == TaskState::kLeased;
  return {leased ? TimeToWord(record.lease_end) : TimeToWord(progress.due), progress.sequence,
          task};
}

Candidate CandidateOf(TaskStore::Handle task, const TaskRecord& record) {
  const TaskProgress& progress = record.progress;
  return {progress.started(), record.priority, TimeToWord(progress.due), progress.sequence, task};
}

TaskIndex::Entry DeadlineEntry(TaskStore::Handle task, const TaskProgress& progress) {
  return {TimeToWord(progress.expires), progress.sequence, task};
}

}  // namespace

std::string_view TaskStore::GroupIn(const TaskRecord& record) const {
  return record.group == nullptr ? std::string_view() : lineup_.groups()->NameOf(*record.group);
}

TaskOptions TaskStore::OptionsIn(const TaskRecord& record) const {
  return {record.priority, std::string(GroupIn(record)), record.expire_after(), record.headers()};
}

MergedIndex TaskStore::index(TaskState state) const {
  if (state == TaskState::kPending) return lineup_.All();
  MergedIndex tasks;
  tasks.Add(IndexOf(state));
  return tasks;
}

void TaskStore::ChangeRareParts(Handle task, absl::FunctionRef<void(RareTaskParts&)> change) {
  std::unique_ptr<RareTaskParts>& parts = tasks_.value(task).rare;
  if (parts) {
    part_bytes_ -= parts->bytes();
  } else {
    parts = std::make_unique<RareTaskParts>();
  }
  change(*parts);
  if (parts->empty()) return parts.reset();
  part_bytes_ += parts->bytes();
}

GroupRules TaskStore::group_rules() const {
  return {static_cast<uint32_t>(settings_.group_max_in_flight), settings_.ordered};
}

void TaskStore::JoinGroup(TaskRecord& record, std::string_view name) {
  Groups& groups = lineup_.StartGroups();
  groups.SetRules(group_rules());
  record.group = &groups.Join(name);
}

void TaskStore::LeaveGroup(TaskRecord& record) {
  if (record.group == nullptr) return;
  lineup_.groups()->Requeue(*record.group, now().wall);
  lineup_.groups()->Leave(*std::exchange(record.group, nullptr));
}

// A task that was given a time in the past does not take its group to the front.
void TaskStore::RequeueGroupOf(const TaskRecord& record, bool takes_turn) {
  if (record.group == nullptr) return;
  lineup_.groups()->Requeue(*record.group, now().wall, record.progress.ready,
                            takes_turn ? std::optional(record.priority) : std::nullopt);
}

void TaskStore::Charge(Handle task, std::shared_ptr<Credit> credit) {
  TaskRecord& record = tasks_.value(task);
  assert(record.progress.state == TaskState::kLeased && record.share == nullptr);
  credit->OnLeased(record.payload.size());
  record.share =
      std::make_unique<CreditShare>(CreditShare{std::move(credit), record.payload.size()});
}

void TaskStore::Refund(Handle task) {
  if (const auto share = TakeShare(task)) share->credit->OnLeaseEnded(share->payload_bytes);
}

void TaskStore::OnDrop() {
  IndexOf(TaskState::kLeased).VisitFrom({}, [&](const TaskIndex::Entry& entry) {
    Refund(entry.task);
    return true;
  });
}

void TaskStore::Index(Handle task, const TaskRecord& record) {
  if (!record.placed()) return;
  const TaskProgress& progress = record.progress;
  if (progress.state == TaskState::kPending) {
    ++pending_;
    lineup_.Add(CandidateOf(task, record), record.group);
    if (progress.expires != WallTime::max()) deadlines_.Insert(DeadlineEntry(task, progress));
    return;
  }
  MutableIndex(progress.state).Insert(IndexEntry(task, record));
  if (record.group && progress.state == TaskState::kLeased) Groups::CountLeased(*record.group, 1);
}

void TaskStore::Unindex(Handle task, const TaskRecord& record) {
  if (!record.placed()) return;
  const TaskProgress& progress = record.progress;
  if (progress.state == TaskState::kPending) {
    --pending_;
    lineup_.Remove(CandidateOf(task, record), record.group);
    if (progress.expires != WallTime::max()) deadlines_.Erase(DeadlineEntry(task, progress));
    return;
  }
  MutableIndex(progress.state).Erase(IndexEntry(task, record));
  if (record.group && progress.state == TaskState::kLeased) Groups::CountLeased(*record.group, -1);
}

// Keeping up with the clock means that no counter has to be stored, and that a queue which was
// emptied and made again does not repeat the numbers in old tokens.
uint64_t TaskStore::NextSequence() const {
  return std::max<uint64_t>(last_sequence_ + 1, now().wall.time_since_epoch().count());
}

size_t TaskStore::size() const {
  size_t tasks = pending_;
  for (const TaskIndex& index : indexes_) tasks += index.size();
  return tasks;
}

size_t TaskStore::bytes() const {
  size_t total =
      sizeof(*this) + tasks_.bytes() + part_bytes_ + lineup_.bytes() + deadlines_.bytes();
  for (const TaskIndex& index : indexes_) total += index.bytes();
  return total;
}

void TaskStore::Count(Census& census, int sign) const {
  census.tasks.pending += sign * static_cast<int64_t>(pending_);
  census.tasks.leased += sign * std::ssize(IndexOf(TaskState::kLeased));
  census.tasks.dead += sign * std::ssize(IndexOf(TaskState::kDead));
}

bool TaskStore::RestartLease(Handle task) {
  TaskRecord& record = tasks_.value(task);
  const SteadyTime end = keyspace().resumed_at() + record.progress.lease;
  if (end <= now().steady) return false;
  Touch();
  Unindex(task, record);
  record.lease_end = end;
  Index(task, record);
  return true;
}

}  // namespace rung
