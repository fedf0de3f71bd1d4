#include "core/queue/tasks/task_store.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "core/container/sort_key.h"

namespace rung {
namespace {

TaskIndex::Entry IndexEntry(TaskStore::Handle task, const TaskRecord& record) {
  const bool leased = record.state() == TaskState::kLeased;
  return {leased ? TimeToWord(record.lease_end) : TimeToWord(record.due()), record.sequence(),
          task};
}

Candidate CandidateOf(TaskStore::Handle task, const TaskRecord& record) {
  return {record.started(), record.priority, TimeToWord(record.due()), record.sequence(), task};
}

TaskIndex::Entry DeadlineEntry(TaskStore::Handle task, const TaskRecord& record) {
  return {TimeToWord(record.expires()), record.sequence(), task};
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
  return {static_cast<uint32_t>(settings().group_max_in_flight), settings().ordered};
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
  lineup_.groups()->Requeue(*record.group, now().wall, record.progress().ready,
                            takes_turn ? std::optional(record.priority) : std::nullopt);
}

void TaskStore::Charge(Handle task, std::shared_ptr<Credit> credit) {
  TaskRecord& record = tasks_.value(task);
  assert(record.state() == TaskState::kLeased);
  credit->OnLeased(record.payload().size());
  record.set_share({std::move(credit), record.payload().size()});
}

void TaskStore::Refund(Handle task) {
  const CreditShare share = TakeShare(task);
  if (share.credit) share.credit->OnLeaseEnded(share.payload_bytes);
}

void TaskStore::CountProgress(const TaskRecord& record, int sign) {
  part_bytes_ += sign * record.progress_bytes();
  reserved_bytes_ += sign * record.reserved_bytes();
  keyspace().census().reserved_bytes += sign * record.reserved_bytes();
}

const TaskStore::Indexes& TaskStore::indexes() const {
  static const Indexes none;
  return indexes_ ? *indexes_ : none;
}

TaskStore::Indexes& TaskStore::MutableIndexes() {
  if (!indexes_) indexes_ = std::make_unique<Indexes>();
  return *indexes_;
}

void TaskStore::OnDrop() {
  keyspace().census().reserved_bytes -= std::exchange(reserved_bytes_, 0);
  IndexOf(TaskState::kLeased).VisitFrom({}, [&](const TaskIndex::Entry& entry) {
    Refund(entry.task);
    return true;
  });
}

void TaskStore::Index(Handle task, const TaskRecord& record) {
  if (!record.placed()) return;
  ++placed_;
  if (record.state() == TaskState::kPending) {
    ++pending_;
    lineup_.Add(CandidateOf(task, record), record.group);
    if (record.expires() != WallTime::max()) {
      MutableIndexes().deadlines.Insert(DeadlineEntry(task, record));
    }
    return;
  }
  MutableIndex(record.state()).Insert(IndexEntry(task, record));
  if (record.group && record.state() == TaskState::kLeased) Groups::CountLeased(*record.group, 1);
}

void TaskStore::Unindex(Handle task, const TaskRecord& record) {
  if (!record.placed()) return;
  --placed_;
  if (record.state() == TaskState::kPending) {
    --pending_;
    lineup_.Remove(CandidateOf(task, record), record.group);
    if (record.expires() != WallTime::max()) {
      MutableIndexes().deadlines.Erase(DeadlineEntry(task, record));
    }
    return;
  }
  MutableIndex(record.state()).Erase(IndexEntry(task, record));
  if (record.group && record.state() == TaskState::kLeased) Groups::CountLeased(*record.group, -1);
}

// Keeping up with the clock means that no counter has to be stored, and that a queue which was
// emptied and made again does not repeat the numbers in old tokens.
uint64_t TaskStore::NextSequence() const {
  return std::max<uint64_t>(last_sequence_ + 1, now().wall.time_since_epoch().count());
}

size_t TaskStore::bytes() const {
  size_t total =
      sizeof(*this) + tasks_.bytes() + part_bytes_ + lineup_.bytes() + deadlines().bytes();
  for (const TaskIndex& index : indexes().by_state) total += index.bytes();
  return total;
}

void TaskStore::Count(Census& census, int sign) const {
  census.tasks.pending += sign * static_cast<int64_t>(pending_);
  census.tasks.leased += sign * std::ssize(IndexOf(TaskState::kLeased));
  census.tasks.dead += sign * std::ssize(IndexOf(TaskState::kDead));
}

bool TaskStore::RestartLease(Handle task) {
  TaskRecord& record = tasks_.value(task);
  const SteadyTime end = keyspace().resumed_at() + record.progress().lease;
  if (end <= now().steady) return false;
  Touch();
  Unindex(task, record);
  record.lease_end = end;
  Index(task, record);
  return true;
}

}  // namespace rung
