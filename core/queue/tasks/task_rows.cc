// A queue as rows: the mutators that log them, and the checkpoint and replay that use those.
#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "core/base/status.h"
#include "core/container/prefetch.h"
#include "core/queue/tasks/task_store.h"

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
  kOptionsTable = 6,
};

std::string RepeatRow(const Repeat& repeat) {
  ByteWriter out;
  repeat.Encode(out);
  return out.str();
}

}  // namespace

void TaskStore::SetSettings(const QueueSettings& settings) {
  LogPut(kSettingsTable, "", settings.Encode());
  const QueueSettings& old = this->settings();
  if (settings.rate_limit != old.rate_limit || settings.rate_burst != old.rate_burst) {
    limiter_ = RateLimiter(settings.rate_limit, settings.rate_burst);
  }
  if (!settings_) settings_ = std::make_unique<QueueSettings>();
  *settings_ = settings;
  if (Groups* groups = lineup_.groups()) {
    groups->SetRules(group_rules());
    groups->SweepSome(now().wall);
  }
}

void TaskStore::SetPaused(bool paused) {
  if (paused == paused_) return;
  paused ? LogPut(kPausedTable, "", "") : LogErase(kPausedTable, "");
  paused_ = paused;
}

void TaskStore::Place(Handle task, TaskProgress&& progress, SteadyTime lease_end) {
  LogPut(kProgressTable, IdOf(task), progress.Encode().view());
  TaskRecord& record = tasks_.value(task);
  const bool takes_turn =
      record.state() == TaskState::kPending && progress.state == TaskState::kLeased;
  if (progress.state != TaskState::kLeased) Refund(task);
  last_sequence_ = std::max(last_sequence_, progress.sequence);
  if (progress.due <= TimeOfSequence(progress.sequence)) NoteDueAtOnce(progress.due);
  Unindex(task, record);
  CountProgress(record, -1);
  record.set_progress(std::move(progress));
  CountProgress(record, 1);
  record.revision = ++revision_;
  record.lease_end = lease_end;
  Index(task, record);
  if (takes_turn && record.group == nullptr) lineup_.EndUngroupedTurn(record.priority, now().wall);
  RequeueGroupOf(record, takes_turn);
}

void TaskStore::SetPayload(Handle task, std::string_view payload) {
  TaskRecord& record = tasks_.value(task);
  if (payload == record.payload()) return;
  payload.empty() ? LogErase(kPayloadTable, IdOf(task))
                  : LogPut(kPayloadTable, IdOf(task), payload);
  part_bytes_ += payload.size() - record.payload().size();
  record.set_payload(payload);
}

bool TaskStore::HoldsPayload(const Row& row) { return row.table == kPayloadTable && row.value; }

void TaskStore::SetRepeat(Handle task, std::shared_ptr<const Repeat> repeat) {
  if (repeat == record(task).repeat()) return;
  repeat ? LogPut(kRepeatTable, IdOf(task), RepeatRow(*repeat))
         : LogErase(kRepeatTable, IdOf(task));
  series_ += (repeat ? 1 : 0) - (record(task).repeat() ? 1 : 0);
  ChangeRareParts(task, [&](RareTaskParts& parts) { parts.repeat = std::move(repeat); });
}

void TaskStore::SetReplacement(Handle task, std::unique_ptr<TaskVersion> replacement) {
  if (replacement.get() == record(task).replacement()) return;
  replacement ? LogPut(kReplacementTable, IdOf(task), replacement->Encode())
              : LogErase(kReplacementTable, IdOf(task));
  ChangeRareParts(task, [&](RareTaskParts& parts) { parts.replacement = std::move(replacement); });
}

void TaskStore::SetOptions(Handle task, const TaskOptions& options) {
  TaskRecord& record = tasks_.value(task);
  const bool same_rare_parts =
      options.expire_after == record.expire_after() && options.headers == record.headers();
  const bool same_group = options.group == GroupOf(task);
  if (same_rare_parts && same_group && options.priority == record.priority) return;
  const std::string row = options.Encode();
  row.empty() ? LogErase(kOptionsTable, IdOf(task)) : LogPut(kOptionsTable, IdOf(task), row);
  if (!same_rare_parts) {
    ChangeRareParts(task, [&](RareTaskParts& parts) {
      parts.expire_after = options.expire_after;
      TaskHeaders headers = options.headers;
      std::swap(parts.headers, headers);  // Assigning would keep the old buffer.
    });
  }
  Unindex(task, record);
  record.priority = options.priority;
  if (!same_group) {
    LeaveGroup(record);
    if (!options.group.empty()) JoinGroup(record, options.group);
  }
  Index(task, record);
  if (record.placed()) RequeueGroupOf(record);
}

// Erasing a task's progress erases its other rows.
void TaskStore::Erase(Handle task) {
  LogErase(kProgressTable, IdOf(task));
  TaskRecord& erased = tasks_.value(task);
  Refund(task);
  Unindex(task, erased);
  LeaveGroup(erased);
  if (erased.repeat()) --series_;
  CountProgress(erased, -1);
  part_bytes_ -= erased.payload().size() + (erased.rare ? erased.rare->bytes() : 0);
  // The table fills the hole with another task, whose indexes have to learn its new handle.
  if (const std::optional<Handle> moved_from = tasks_.EraseHandle(task)) {
    Unindex(*moved_from, record(task));
    Index(task, record(task));
  }
}

// This goes through the table, because a task that moved between indexes could be missed.
void TaskStore::Dump(Dumper& dump) const {
  dump.Once(0, [&] {
    if (settings_) dump.Put(kSettingsTable, "", settings_->Encode());
    if (paused_) dump.Put(kPausedTable, "", "");
  });
  const auto prefetch_parts = [](const TaskRecord& task) {
    constexpr size_t kPayloadStartBytes = 192;  // The processor fetches the rest unasked.
    PrefetchLines(task.payload().data(), std::min(task.payload().size(), kPayloadStartBytes));
    if (task.group != nullptr) PrefetchLines(task.group, sizeof(Group));
  };
  const auto prefetch_group_name = [&](const TaskRecord& task) {
    if (task.group != nullptr) lineup_.groups()->PrefetchName(*task.group);
  };
  const auto write = [&](std::string_view id, const TaskRecord& task) {
    const std::string options = OptionsIn(task).Encode();
    if (!options.empty()) dump.Put(kOptionsTable, id, options);
    dump.Put(kProgressTable, id, task.progress().Encode().view());
    if (!task.payload().empty()) dump.Put(kPayloadTable, id, task.payload());
    if (task.repeat()) dump.Put(kRepeatTable, id, RepeatRow(*task.repeat()));
    if (task.replacement()) dump.Put(kReplacementTable, id, task.replacement()->Encode());
  };
  dump.BySweep(1, tasks_, write, prefetch_parts, prefetch_group_name);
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
  if (row.table > kOptionsTable) return Malformed(row);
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
    SetPayload(task, in.Rest());
  } else if (row.table == kRepeatTable) {
    RUNG_ASSIGN_OR_RETURN(Repeat repeat, Repeat::Decode(in));
    SetRepeat(task, std::make_shared<Repeat>(std::move(repeat)));
  } else if (row.table == kOptionsTable) {
    const std::optional<TaskOptions> options = TaskOptions::Decode(in.Rest());
    if (!options) return Malformed(row);
    SetOptions(task, *options);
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
  if (table == kOptionsTable) SetOptions(task, {});
}

}  // namespace rung
