#include "storage/store.h"

#include <algorithm>
#include <cassert>
#include <iterator>
#include <thread>
#include <utility>

#include "absl/container/inlined_vector.h"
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

// A smaller step of the clock is not worth a checkpoint.
constexpr Duration kLargeClockStep = std::chrono::minutes(1);

ByteWriter TimePart(WallTime time) { return ByteWriter().Signed(time.time_since_epoch().count()); }

absl::Status NoRoomForCheckpoint() {
  return ErrorFor(Reason::kOutOfDisk, "the disk has no room for a checkpoint; free some space");
}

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
  RUNG_ASSIGN_OR_RETURN(Recovered recovered, Recover(log, state.head, load));
  recovered.history.DropBelow(state.floor);
  RUNG_ASSIGN_OR_RETURN(const uint64_t epoch, log.Acquire(state, "local"));
  auto store = std::make_unique<Store>(log, keyspace, options, recovered, epoch);
  // The last server may have stopped before a trim, or in the middle of one.
  RUNG_RETURN_IF_ERROR(store->TrimToHistory());
  RUNG_RETURN_IF_ERROR(store->TendHistory());
  store->AbandonCheckpoint();
  store->LookAtDisk();
  return store;
}

Store::Store(RecordLog& log, Keyspace& keyspace, const Options& options, const Recovered& recovered,
             uint64_t epoch)
    : log_(log),
      long_reads_(log.ForLongReads()),
      keyspace_(keyspace),
      options_(options),
      recovered_(recovered),
      now_(keyspace.now().wall),
      erasures_(keyspace.erasures().count()),
      writer_(log,
              {epoch, recovered.last.sequence, recovered.checkpoint, recovered.unfinished,
               recovered.offset},
              options.max_record_bytes),
      committed_erasures_(erasures_),
      history_(recovered.history),
      erased_at_(recovered.erased_at) {
  if (history_.empty()) history_.Add({.checkpoint = recovered.checkpoint, .time = now_});
  floor_ = history_.floor();
  const uint64_t members = CountMembers(keyspace);
  stats_.sizes = {.checkpoint_bytes = recovered.checkpoint_bytes,
                  .tail_bytes = recovered.tail_bytes,
                  .checkpoint_members = members,
                  .members = members,
                  .unfinished_bytes = recovered.unfinished_bytes};
}

absl::Status Store::CheckpointNow() {
  {
    const MutexLock lock(stats_mutex_);
    history_ = {};  // The records before it do not lead up to it.
  }
  do {
    ScanPart(Purpose::kCheckpoint, options_.checkpoints.min_slice_bytes);
    RUNG_RETURN_IF_ERROR(Commit());
  } while (scan_);
  // Followers do not play the head, and so cannot start at this checkpoint yet.
  if (!followed()) RUNG_RETURN_IF_ERROR(TrimToHistory());
  LookAtDisk();
  const MutexLock lock(stats_mutex_);
  stats_.sizes.members = CountMembers(keyspace_);
  return absl::OkStatus();
}

void Store::Add(std::string_view effects) {
  const WallTime now = keyspace_.now().wall;
  now_.store(now, std::memory_order_relaxed);
  if (now + kLargeClockStep < logged_time_.value_or(recovered_.wall_time)) clock_went_back_ = true;
  const uint64_t erasures = keyspace_.erasures().count();
  const bool erases = erasures != erasures_;

  const ByteWriter time = TimePart(now);
  absl::InlinedVector<GroupCommit::Part, 3> parts;
  if (std::exchange(logged_time_, now) != now) parts.push_back({PartKind::kWallTime, time.view()});
  parts.push_back({PartKind::kEffects, effects});
  if (erases) parts.push_back({PartKind::kErasure, time.view()});
  group_.Add(parts);

  const MutexLock lock(stats_mutex_);
  stats_.sizes.tail_bytes += effects.size();
  stats_.sizes.quick_bytes += std::min(keyspace_.journal().TakeQuickBytes(), effects.size());
  stats_.sizes.members = CountMembers(keyspace_);
  if (!erases) return;
  erasures_ = erasures;
  if (!erased_at_) erased_at_ = now;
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
  Stats stats = stats_;
  stats.history = history_.Reach(options_.history, now_);
  return stats;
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
  if (const std::optional<Purpose> purpose = ScanWanted()) {
    // A trim starts a segment, so that all before the checkpoint can be deleted one day.
    if (!scan_ && purpose == Purpose::kCheckpoint) RUNG_RETURN_IF_ERROR(TrimToHistory());
    ScanSlice(*purpose, keyspace_mutex);
  }
  RUNG_RETURN_IF_ERROR(Commit());
  RUNG_RETURN_IF_ERROR(TendHistory());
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
  const bool fits =
      stats_.disk_free_bytes.value_or(UINT64_MAX) >= options_.disk.BytesToBeginCheckpoint(sizes);
  if (fits && CheckpointWanted()) return Purpose::kCheckpoint;
  for (CheckpointRequest& request : requests_) request.done.set_value(NoRoomForCheckpoint());
  requests_.clear();
  // Deleting a large key logs a few bytes, so only a measurement shows how much is left.
  const bool changed = sizes.tail_bytes > measured_tail_bytes_;
  if (short_of_disk_ && changed && Clock::now() >= next_measurement_) return Purpose::kMeasurement;
  return std::nullopt;
}

bool Store::CheckpointWanted() {
  const LogSizes& sizes = stats_.sizes;
  const HistoryPolicy& history = options_.history;
  const WallTime now = now_;
  if (!options_.checkpoints.Shrunk(sizes)) {
    shrunk_at_.reset();
  } else if (!shrunk_at_) {
    shrunk_at_ = now;
  }
  const uint64_t logged = writer_.offset() - history_.latest().offset;
  // A large deletion must not be what pushes the deleted data out of the history.
  const bool may_compact =
      shrunk_at_ && (logged <= history.max_bytes || now - *shrunk_at_ >= history.length);
  // Nor must a long tail, since history is given up a checkpoint and its tail at a time.
  const bool roomy = stats_.disk_free_bytes.value_or(0) >= options_.disk.BytesToBeRoomy(sizes) &&
                     (!history.keeps_any() || logged < history.max_bytes / 2);
  // After the clock has gone back, later moments are found only from a later checkpoint.
  return !requests_.empty() || options_.checkpoints.Due(sizes, roomy) || may_compact ||
         (short_of_disk_ && (shrunk_at_ || options_.disk.WorthReclaiming(sizes))) ||
         (erased_at_ && abs(now - *erased_at_) >= history.erasure_delay) ||
         (clock_went_back_ && history.keeps_any());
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
  if (!scan_) BeginScan(purpose);
  assert(scan_->purpose == purpose && !scan_->snapshot.finished());
  std::string part;
  scan_->snapshot.Next(bytes, part);
  scan_->bytes += part.size();
  if (logged) group_.Add(PartKind::kCheckpointSlice, part);
  scan_->members = CountMembers(keyspace_);
  if (logged && scan_->snapshot.finished()) EndCheckpoint();
  return part.size();
}

void Store::BeginScan(Purpose purpose) {
  const bool logged = purpose == Purpose::kCheckpoint;
  if (logged) {
    group_.Add(PartKind::kCheckpointBegin, {});
    // Reading may start here, with no earlier time.
    group_.Add(PartKind::kWallTime, TimePart(logged_time_.emplace(keyspace_.now().wall)).view());
    clock_went_back_ = false;
  }
  const MutexLock lock(stats_mutex_);
  scan_.emplace(Scan{.purpose = purpose,
                     .snapshot = Snapshot(keyspace_),
                     .before = stats_.sizes,
                     .base = {.checkpoint = writer_.head() + 1, .offset = writer_.offset()},
                     .began = now_,
                     .erasures = committed_erasures_});
  if (logged) scan_->requests.swap(requests_);
  stats_.checkpointing = logged;
}

void Store::EndCheckpoint() {
  // Later than the moment before any audited call that the checkpoint shows.
  scan_->base.time = keyspace_.audit_trail().NextTime(std::max(now_.load(), keyspace_.now().wall));
  MutexLock lock(stats_mutex_);
  History history = history_;
  lock.Unlock();
  history.Add(scan_->base);
  group_.Add(PartKind::kCheckpointEnd, history.Encode());
}

absl::Status Store::Commit() {
  const Clock::time_point start = Clock::now();
  const uint64_t head_before = writer_.head();
  const uint64_t erasures = erasures_;
  RUNG_RETURN_IF_ERROR(group_.Commit(writer_));
  committed_erasures_ = erasures;
  if (scan_ && scan_->snapshot.finished()) {
    Checkpointing() ? FinishCheckpoint(*scan_) : FinishMeasurement(*scan_);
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

void Store::FinishCheckpoint(Scan& scan) {
  std::ranges::move(scan.requests, std::back_inserter(finished_requests_));
  drop_history_at_ =
      Clock::now() + 2 * options_.heartbeat_interval;  // Followers are past it by then.
  measured_tail_bytes_ = 0;
  log_.Retire(scan.base.checkpoint);
  const MutexLock lock(stats_mutex_);
  assert(stats_.sizes.tail_bytes >= scan.before.tail_bytes);
  ++stats_.checkpoints;
  history_.Add(scan.base);
  erased_at_ = erasures_ == scan.erasures ? std::nullopt : std::optional(scan.began);
  stats_.checkpointing = false;
  stats_.sizes = {.checkpoint_bytes = scan.bytes,
                  .tail_bytes = stats_.sizes.tail_bytes - scan.before.tail_bytes,
                  .quick_bytes = stats_.sizes.quick_bytes - scan.before.quick_bytes,
                  .checkpoint_members = scan.members,
                  .members = stats_.sizes.members};
}

void Store::FinishMeasurement(const Scan& scan) {
  next_measurement_ = Clock::now() + options_.disk.PauseAfterMeasuring(scan.bytes);
  measured_tail_bytes_ = scan.before.tail_bytes;
  const MutexLock lock(stats_mutex_);
  const uint64_t stored_bytes = stats_.sizes.checkpoint_bytes + scan.before.tail_bytes;
  stats_.sizes.garbage_bytes = stored_bytes - std::min(stored_bytes, scan.bytes);
}

void Store::AbandonCheckpoint() {
  const uint64_t bytes = scan_ ? scan_->bytes : 0;
  if (scan_) {
    for (CheckpointRequest& request : scan_->requests)
      request.done.set_value(NoRoomForCheckpoint());
  }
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
