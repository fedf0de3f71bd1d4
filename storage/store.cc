#include "storage/store.h"

#include "core/base/status.h"

namespace rung::storage {
namespace {

// Followers play a record only once another follows it.
constexpr Duration kConfirmWithin = std::chrono::milliseconds(5);

uint64_t CountMembers(Keyspace& keyspace) {
  uint64_t members = keyspace.receipts().size();
  for (const Census::OfType& type : keyspace.census().types) members += type.members;
  return members;
}

}  // namespace

absl::Status Load(std::string_view effects, Keyspace& keyspace) {
  absl::Status status = keyspace.Replay(effects);
  keyspace.TakeGarbage();
  return status;
}

absl::StatusOr<std::unique_ptr<Store>> Store::Open(RecordLog& log, Keyspace& keyspace,
                                                   const Options& options) {
  const auto load = [&](std::string_view effects) { return Load(effects, keyspace); };
  RUNG_ASSIGN_OR_RETURN(const LogState state, log.Describe());
  RUNG_ASSIGN_OR_RETURN(const Recovered recovered, Recover(log, state.head, load));
  RUNG_ASSIGN_OR_RETURN(const uint64_t epoch, log.Acquire(state, "local"));
  // The last server may have stopped between a checkpoint's end and its trim.
  RUNG_RETURN_IF_ERROR(log.Trim(epoch, recovered.checkpoint));
  return std::make_unique<Store>(log, keyspace, options, recovered, epoch);
}

Store::Store(RecordLog& log, Keyspace& keyspace, const Options& options, const Recovered& recovered,
             uint64_t epoch)
    : log_(log),
      keyspace_(keyspace),
      options_(options),
      recovered_(recovered),
      writer_(log, {epoch, recovered.last.sequence, recovered.checkpoint},
              options.max_record_bytes) {
  const uint64_t members = CountMembers(keyspace);
  stats_.sizes = {recovered.checkpoint_bytes, recovered.tail_bytes, members, members};
}

absl::Status Store::CheckpointNow() {
  do {
    AddSlice();
    RUNG_RETURN_IF_ERROR(Commit());
  } while (checkpoint_);
  const std::lock_guard lock(stats_mutex_);
  stats_.sizes.members = CountMembers(keyspace_);
  return absl::OkStatus();
}

void Store::Add(std::string_view effects) {
  {
    const std::lock_guard lock(stats_mutex_);
    stats_.sizes.tail_bytes += effects.size();
    stats_.sizes.members = CountMembers(keyspace_);
  }
  group_.Add(PartKind::kEffects, effects);
}

absl::Status Store::CheckRoom() const {
  if (log_.FreeBytes() != 0) return absl::OkStatus();
  return absl::ResourceExhaustedError("the disk is full; delete data, or free some space");
}

Store::Stats Store::stats() {
  const std::lock_guard lock(stats_mutex_);
  return stats_;
}

bool Store::HasWork() {
  return group_.open_effect_bytes() > 0 ||
         (followed() && std::chrono::steady_clock::now() >= next_heartbeat_);
}

bool Store::AwaitWork() {
  if (CheckpointWanted()) return true;
  if (followed() && group_.IdleUntil(next_heartbeat_)) AddHeartbeat();
  return group_.AwaitRequest();
}

void Store::AddHeartbeat() {
  group_.Add(PartKind::kHeartbeat, {});
  group_.RequestCommit();
  const std::lock_guard lock(stats_mutex_);
  stats_.sizes.tail_bytes += kHeartbeatBytes;
}

absl::Status Store::Step(Mutex& keyspace_mutex) {
  if (CheckpointWanted()) {
    const MutexLock lock(keyspace_mutex);
    AddSlice();
  }
  return Commit();
}

bool Store::CheckpointWanted() {
  return (checkpoint_ || options_.checkpoints.Due(stats().sizes)) && !group_.closed();
}

void Store::AddSlice() {
  if (!checkpoint_) {
    group_.Add(PartKind::kCheckpointBegin, {});
    const std::lock_guard lock(stats_mutex_);
    checkpoint_.emplace(Checkpoint{Snapshot(keyspace_), stats_.sizes.tail_bytes});
    stats_.checkpointing = true;
  }
  std::string slice;
  checkpoint_->snapshot.Next(options_.checkpoints.SliceBytes(group_.open_effect_bytes()), slice);
  checkpoint_->bytes += slice.size();
  checkpoint_->members = CountMembers(keyspace_);
  group_.Add(PartKind::kCheckpointSlice, slice);
  if (checkpoint_->snapshot.finished()) group_.Add(PartKind::kCheckpointEnd, {});
}

absl::Status Store::Commit() {
  const auto start = std::chrono::steady_clock::now();
  RUNG_RETURN_IF_ERROR(group_.Commit(writer_));
  next_heartbeat_ = start + (writer_.wrote_news() ? kConfirmWithin : options_.heartbeat_interval);
  if (checkpoint_ && checkpoint_->snapshot.finished()) {
    RUNG_RETURN_IF_ERROR(FinishCheckpoint(*checkpoint_));
    checkpoint_.reset();
  }
  const std::lock_guard lock(stats_mutex_);
  ++stats_.commits;
  stats_.commit_times.Add(std::chrono::steady_clock::now() - start);
  return absl::OkStatus();
}

absl::Status Store::FinishCheckpoint(const Checkpoint& checkpoint) {
  if (absl::Status status = writer_.Trim(); !status.ok()) {
    group_.Fail(status);
    return status;
  }
  const std::lock_guard lock(stats_mutex_);
  ++stats_.checkpoints;
  stats_.checkpointing = false;
  stats_.sizes.checkpoint_bytes = checkpoint.bytes;
  stats_.sizes.checkpoint_members = checkpoint.members;
  stats_.sizes.tail_bytes -= checkpoint.tail_bytes_before;
  return absl::OkStatus();
}

}  // namespace rung::storage
