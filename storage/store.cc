#include "storage/store.h"

#include <algorithm>
#include <cassert>
#include <thread>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/limits.h"
#include "core/base/reason.h"
#include "core/base/status.h"

namespace rung::storage {
namespace {

// Followers play a record only once another follows it.
constexpr Duration kConfirmWithin = std::chrono::milliseconds(5);
// How long a commit waits for the keyspace's mutex before it goes without a slice.
constexpr Duration kLockPatience = std::chrono::milliseconds(10);
// A slice is written in parts of about this size, each of which fits one record.
constexpr size_t kSlicePartBytes = 256 << 10;
// Between parts the mutex is free for long enough that a thread asleep on it can wake and take it.
constexpr Duration kRestBetweenParts = std::chrono::microseconds(200);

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
  auto store = std::make_unique<Store>(log, keyspace, options, recovered, epoch);
  store->AbandonCheckpoint();
  store->LookAtDisk();
  return store;
}

Store::Store(RecordLog& log, Keyspace& keyspace, const Options& options, const Recovered& recovered,
             uint64_t epoch)
    : log_(log),
      keyspace_(keyspace),
      options_(options),
      recovered_(recovered),
      writer_(log, {epoch, recovered.last.sequence, recovered.checkpoint, recovered.unfinished},
              options.max_record_bytes) {
  const uint64_t members = CountMembers(keyspace);
  stats_.sizes = {.checkpoint_bytes = recovered.checkpoint_bytes,
                  .tail_bytes = recovered.tail_bytes,
                  .checkpoint_members = members,
                  .members = members,
                  .unfinished_bytes = recovered.unfinished_bytes};
}

absl::Status Store::CheckpointNow() {
  do {
    ScanPart(Purpose::kCheckpoint, options_.checkpoints.min_slice_bytes);
    RUNG_RETURN_IF_ERROR(Commit());
  } while (scan_);
  LookAtDisk();
  const MutexLock lock(stats_mutex_);
  stats_.sizes.members = CountMembers(keyspace_);
  return absl::OkStatus();
}

void Store::Add(std::string_view effects) {
  {
    const MutexLock lock(stats_mutex_);
    stats_.sizes.tail_bytes += effects.size();
    stats_.sizes.members = CountMembers(keyspace_);
  }
  const WallTime now = keyspace_.now().wall;
  if (now < logged_time_ || now - logged_time_ >= std::chrono::minutes(1)) AddWallTime();
  group_.Add(PartKind::kEffects, effects);
}

void Store::AddWallTime() {
  logged_time_ = keyspace_.now().wall;
  group_.Add(PartKind::kWallTime,
             ByteWriter().Signed(logged_time_.time_since_epoch().count()).view());
}

absl::Status Store::CheckRoom() const {
  if (!short_of_disk_.load(std::memory_order_relaxed)) return absl::OkStatus();
  const Stats now = stats();
  return ErrorFor(
      Reason::kOutOfDisk,
      absl::StrFormat(
          "the disk has %s free, and the data needs %s to grow; delete data, or free some space",
          FormatBytes(now.disk_free_bytes.value_or(0)), FormatBytes(now.disk_needed_bytes)));
}

Store::Stats Store::stats() const {
  const MutexLock lock(stats_mutex_);
  return stats_;
}

bool Store::AwaitWork() {
  if (const std::optional<Purpose> purpose = ScanWanted()) {
    // A measurement never waits for the disk, which would be rest enough.
    if (purpose == Purpose::kMeasurement) group_.IdleUntil(Clock::now() + kRestBetweenParts);
    return true;
  }
  if (followed()) {
    if (group_.IdleUntil(next_heartbeat_)) AddHeartbeat();
  } else if (group_.IdleUntil(Clock::now() + options_.disk.recheck_interval)) {
    return true;  // Step looks at the disk.
  }
  return group_.AwaitRequest();
}

void Store::AddHeartbeat() {
  group_.Add(PartKind::kHeartbeat, {});
  group_.RequestCommit();
  const MutexLock lock(stats_mutex_);
  stats_.sizes.tail_bytes += kHeartbeatBytes;
}

absl::Status Store::Step(Mutex& keyspace_mutex) {
  if (const std::optional<Purpose> purpose = ScanWanted()) ScanSlice(*purpose, keyspace_mutex);
  RUNG_RETURN_IF_ERROR(Commit());
  // Something else has filled the disk since the checkpoint began.
  if (Checkpointing() &&
      log_.FreeBytes().value_or(UINT64_MAX) < options_.disk.BytesToContinueCheckpoint()) {
    AbandonCheckpoint();
  }
  LookAtDisk();
  return absl::OkStatus();
}

std::optional<Store::Purpose> Store::ScanWanted() {
  if (group_.closed()) return std::nullopt;
  if (scan_) return scan_->purpose;
  const MutexLock lock(stats_mutex_);
  const LogSizes& sizes = stats_.sizes;
  const bool wanted =
      options_.checkpoints.Due(sizes) || (short_of_disk_ && options_.disk.WorthReclaiming(sizes));
  const bool fits =
      stats_.disk_free_bytes.value_or(UINT64_MAX) >= options_.disk.BytesToBeginCheckpoint(sizes);
  if (wanted && fits) return Purpose::kCheckpoint;
  // Deleting a large key logs a few bytes, so only a measurement shows how much is left.
  const bool changed = sizes.tail_bytes > measured_tail_bytes_;
  if (short_of_disk_ && changed && Clock::now() >= next_measurement_) return Purpose::kMeasurement;
  return std::nullopt;
}

void Store::ScanSlice(Purpose purpose, Mutex& keyspace_mutex) {
  size_t left = options_.checkpoints.SliceBytes(group_.open_effect_bytes());
  while (keyspace_mutex.TryLockFor(kLockPatience)) {
    left -= std::min(left, ScanPart(purpose, std::min(left, kSlicePartBytes)));
    keyspace_mutex.Unlock();
    if (left == 0 || scan_->snapshot.finished()) return;
    std::this_thread::sleep_for(kRestBetweenParts);
  }
  if (HeartbeatDue()) AddHeartbeat();
}

size_t Store::ScanPart(Purpose purpose, size_t bytes) {
  const bool logged = purpose == Purpose::kCheckpoint;
  if (!scan_) {
    if (logged) {
      group_.Add(PartKind::kCheckpointBegin, {});
      AddWallTime();  // The earlier ones will be trimmed.
    }
    const MutexLock lock(stats_mutex_);
    scan_.emplace(Scan{purpose, Snapshot(keyspace_), stats_.sizes.tail_bytes});
    stats_.checkpointing = logged;
  }
  assert(scan_->purpose == purpose && !scan_->snapshot.finished());
  std::string part;
  scan_->snapshot.Next(bytes, part);
  scan_->bytes += part.size();
  if (logged) group_.Add(PartKind::kCheckpointSlice, part);
  scan_->members = CountMembers(keyspace_);
  if (logged && scan_->snapshot.finished()) group_.Add(PartKind::kCheckpointEnd, {});
  return part.size();
}

absl::Status Store::Commit() {
  const Clock::time_point start = Clock::now();
  const uint64_t head_before = writer_.head();
  RUNG_RETURN_IF_ERROR(group_.Commit(writer_));
  if (scan_ && scan_->snapshot.finished()) {
    if (Checkpointing()) {
      RUNG_RETURN_IF_ERROR(FinishCheckpoint(*scan_));
    } else {
      FinishMeasurement(*scan_);
    }
    scan_.reset();
  }
  if (writer_.head() == head_before) return absl::OkStatus();
  next_heartbeat_ =
      start + (writer_.followers_must_play() ? kConfirmWithin : options_.heartbeat_interval);
  const MutexLock lock(stats_mutex_);
  ++stats_.commits;
  stats_.commit_times.Add(Clock::now() - start);
  return absl::OkStatus();
}

absl::Status Store::FinishCheckpoint(const Scan& scan) {
  if (absl::Status status = writer_.Trim(); !status.ok()) {
    group_.Fail(status);
    return status;
  }
  measured_tail_bytes_ = 0;
  const MutexLock lock(stats_mutex_);
  assert(stats_.sizes.tail_bytes >= scan.tail_bytes_before);
  ++stats_.checkpoints;
  stats_.checkpointing = false;
  stats_.sizes = {.checkpoint_bytes = scan.bytes,
                  .tail_bytes = stats_.sizes.tail_bytes - scan.tail_bytes_before,
                  .checkpoint_members = scan.members,
                  .members = stats_.sizes.members};
  return absl::OkStatus();
}

void Store::FinishMeasurement(const Scan& scan) {
  next_measurement_ = Clock::now() + options_.disk.PauseAfterMeasuring(scan.bytes);
  measured_tail_bytes_ = scan.tail_bytes_before;
  const MutexLock lock(stats_mutex_);
  const uint64_t stored_bytes = stats_.sizes.checkpoint_bytes + scan.tail_bytes_before;
  stats_.sizes.garbage_bytes = stored_bytes - std::min(stored_bytes, scan.bytes);
}

void Store::AbandonCheckpoint() {
  const uint64_t bytes = scan_ ? scan_->bytes : 0;
  scan_.reset();
  // What cannot be removed now goes when a checkpoint finishes.
  const bool removed = writer_.RemoveUnfinishedCheckpoint().ok();
  const MutexLock lock(stats_mutex_);
  stats_.checkpointing = false;
  stats_.sizes.unfinished_bytes = removed ? 0 : stats_.sizes.unfinished_bytes + bytes;
}

void Store::LookAtDisk() {
  const std::optional<uint64_t> free_bytes = log_.FreeBytes();
  if (!free_bytes) return;
  const MutexLock lock(stats_mutex_);
  const uint64_t needed = options_.disk.BytesToGrow(stats_.sizes);
  stats_.disk_free_bytes = free_bytes;
  stats_.disk_needed_bytes = needed - std::min(needed, Checkpointing() ? scan_->bytes : 0);
  short_of_disk_ = *free_bytes < stats_.disk_needed_bytes;
}

}  // namespace rung::storage
