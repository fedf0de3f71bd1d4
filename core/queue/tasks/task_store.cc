#include "core/queue/tasks/task_store.h"

#include <algorithm>
#include <cassert>
#include <utility>

#include "core/base/status.h"

namespace rung {
namespace {

// The first two have one row with an empty key, and the others are keyed by task id.
enum QueueTable : Table {
  kSettingsTable = 0,
  kPausedTable = 1,
  kProgressTable = 2,
  kPayloadTable = 3,
  kRepeatTable = 4,
  kReplacementTable = 5,
};

std::string RepeatRow(const Repeat& repeat) {
  ByteWriter out;
  repeat.Encode(out);
  return out.str();
}

size_t PayloadBytes(const std::unique_ptr<TaskVersion>& version) {
  return version ? version->payload.size() : 0;
}

TaskIndex::Entry IndexEntry(TaskStore::Handle task, const TaskRecord& record) {
  const TaskProgress& progress = record.progress;
  const bool leased = progress.state == TaskState::kLeased;
  return {leased ? TimeToWord(record.lease_end) : TimeToWord(progress.due), progress.sequence,
          task};
}

}  // namespace

void TaskStore::SetSettings(const QueueSettings& settings) {
  LogPut(kSettingsTable, "", settings.Encode());
  if (settings.rate_limit != settings_.rate_limit || settings.rate_burst != settings_.rate_burst) {
    limiter_ = RateLimiter(settings.rate_limit, settings.rate_burst);
  }
  settings_ = settings;
  configured_ = true;
}

void TaskStore::SetPaused(bool paused) {
  if (paused == paused_) return;
  paused ? LogPut(kPausedTable, "", "") : LogErase(kPausedTable, "");
  paused_ = paused;
}

void TaskStore::Place(Handle task, TaskProgress&& progress, SteadyTime lease_end) {
  LogPut(kProgressTable, IdOf(task), progress.Encode().view());
  TaskRecord& record = tasks_.value(task);
  if (progress.state != TaskState::kLeased) Refund(task);
  last_sequence_ = std::max(last_sequence_, progress.sequence);
  text_bytes_ += progress.last_error.size() - record.progress.last_error.size();
  Unindex(task, record);
  record.progress = std::move(progress);
  record.revision = ++revision_;
  record.lease_end = lease_end;
  Index(task, record);
}

void TaskStore::SetPayload(Handle task, std::string payload) {
  std::string& stored = tasks_.value(task).payload;
  if (payload == stored) return;
  payload.empty() ? LogErase(kPayloadTable, IdOf(task))
                  : LogPut(kPayloadTable, IdOf(task), payload);
  text_bytes_ += payload.size() - stored.size();
  stored.swap(payload);  // Assigning a short string would keep the old buffer.
}

void TaskStore::SetRepeat(Handle task, std::shared_ptr<const Repeat> repeat) {
  std::shared_ptr<const Repeat>& stored = tasks_.value(task).repeat;
  if (repeat == stored) return;
  repeat ? LogPut(kRepeatTable, IdOf(task), RepeatRow(*repeat))
         : LogErase(kRepeatTable, IdOf(task));
  series_ += (repeat ? 1 : 0) - (stored ? 1 : 0);
  stored = std::move(repeat);
}

void TaskStore::SetReplacement(Handle task, std::unique_ptr<TaskVersion> replacement) {
  std::unique_ptr<TaskVersion>& stored = tasks_.value(task).replacement;
  if (replacement == stored) return;
  replacement ? LogPut(kReplacementTable, IdOf(task), replacement->Encode())
              : LogErase(kReplacementTable, IdOf(task));
  text_bytes_ += PayloadBytes(replacement) - PayloadBytes(stored);
  stored = std::move(replacement);
}

// Erasing a task's progress erases its other rows.
void TaskStore::Erase(Handle task) {
  LogErase(kProgressTable, IdOf(task));
  const TaskRecord& erased = record(task);
  Refund(task);
  Unindex(task, erased);
  if (erased.repeat) --series_;
  text_bytes_ -=
      erased.payload.size() + erased.progress.last_error.size() + PayloadBytes(erased.replacement);
  // The table fills the hole with another task, whose index has to learn its new handle.
  if (const std::optional<Handle> moved_from = tasks_.EraseHandle(task)) {
    Unindex(*moved_from, record(task));
    Index(task, record(task));
  }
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
  index(TaskState::kLeased).VisitFrom({}, [&](const TaskIndex::Entry& entry) {
    Refund(entry.task);
    return true;
  });
}

void TaskStore::Index(Handle task, const TaskRecord& record) {
  if (record.progress.sequence == 0) return;
  indexes_[static_cast<int>(record.progress.state)].Insert(IndexEntry(task, record));
}

void TaskStore::Unindex(Handle task, const TaskRecord& record) {
  if (record.progress.sequence == 0) return;
  indexes_[static_cast<int>(record.progress.state)].Erase(IndexEntry(task, record));
}

// Keeping up with the clock means that no counter has to be stored, and that a queue which was
// emptied and made again does not repeat the numbers in old tokens.
uint64_t TaskStore::NextSequence() const {
  return std::max<uint64_t>(last_sequence_ + 1, now().wall.time_since_epoch().count());
}

size_t TaskStore::size() const {
  size_t tasks = 0;
  for (const TaskIndex& index : indexes_) tasks += index.size();
  return tasks;
}

size_t TaskStore::bytes() const {
  size_t total = sizeof(*this) + tasks_.bytes() + text_bytes_;
  for (const TaskIndex& index : indexes_) total += index.bytes();
  return total;
}

void TaskStore::Count(Census& census, int sign) const {
  census.tasks.pending += sign * std::ssize(index(TaskState::kPending));
  census.tasks.leased += sign * std::ssize(index(TaskState::kLeased));
  census.tasks.dead += sign * std::ssize(index(TaskState::kDead));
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

// The scan is by id, because a task that moved between indexes could be missed, payload and all.
void TaskStore::Dump(Dumper& dump) const {
  dump.Once(0, [&] {
    if (configured_) dump.Put(kSettingsTable, "", settings_.Encode());
    if (paused_) dump.Put(kPausedTable, "", "");
  });
  dump.ByScan(1, tasks_, [&](std::string_view id, const TaskRecord& task) {
    dump.Put(kProgressTable, id, task.progress.Encode().view());
    if (!task.payload.empty()) dump.Put(kPayloadTable, id, task.payload);
    if (task.repeat) dump.Put(kRepeatTable, id, RepeatRow(*task.repeat));
    if (task.replacement) dump.Put(kReplacementTable, id, task.replacement->Encode());
  });
}

absl::Status TaskStore::Apply(const Row& row) {
  if (row.table == kPausedTable) {
    SetPaused(row.value.has_value());
    return absl::OkStatus();
  }
  if (row.table == kSettingsTable) {
    const std::optional<QueueSettings> settings = QueueSettings::Decode(row.value.value_or(""));
    if (!settings) return Malformed(row);
    SetSettings(*settings);
    return absl::OkStatus();
  }
  if (row.table > kReplacementTable) return Malformed(row);
  if (row.value) return ApplyPut(LookupOrAdd(row.key), row, *row.value);
  if (const std::optional<Handle> task = Lookup(row.key)) ApplyErase(*task, row.table);
  return absl::OkStatus();
}

absl::Status TaskStore::ApplyPut(Handle task, const Row& row, std::string_view value) {
  ByteReader in(value);
  if (row.table == kProgressTable) {
    std::optional<TaskProgress> progress = TaskProgress::Decode(in.Rest());
    if (!progress) return Malformed(row);
    SetProgress(task, *std::move(progress));
  } else if (row.table == kPayloadTable) {
    SetPayload(task, std::string(in.Rest()));
  } else if (row.table == kRepeatTable) {
    RUNG_ASSIGN_OR_RETURN(Repeat repeat, Repeat::Decode(in));
    SetRepeat(task, std::make_shared<Repeat>(std::move(repeat)));
  } else {
    RUNG_ASSIGN_OR_RETURN(TaskVersion version, TaskVersion::Decode(in));
    SetReplacement(task, std::make_unique<TaskVersion>(std::move(version)));
  }
  return in.done() ? absl::OkStatus() : Malformed(row);
}

void TaskStore::ApplyErase(Handle task, Table table) {
  if (table == kProgressTable) Erase(task);
  if (table == kPayloadTable) SetPayload(task, {});
  if (table == kRepeatTable) SetRepeat(task, nullptr);
  if (table == kReplacementTable) SetReplacement(task, nullptr);
}

}  // namespace rung
