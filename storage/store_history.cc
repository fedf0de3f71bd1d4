// The part of Store that keeps the log's history, and gives it up.
#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/status.h"
#include "storage/store.h"

namespace rung::storage {
namespace {

constexpr Duration kTrimRetryInterval = std::chrono::seconds(1);
// A caller's clock may be a little ahead.
constexpr Duration kClockTolerance = std::chrono::seconds(5);

}  // namespace

std::future<absl::Status> Store::RequestCheckpoint(bool drop_history) {
  MutexLock lock(stats_mutex_);
  auto done = requests_.emplace_back(CheckpointRequest{drop_history}).done.get_future();
  lock.Unlock();
  AddHeartbeat();  // Wakes the log thread.
  return done;
}

absl::StatusOr<Past> Store::Recall(WallTime time) {
  const WallTime now = now_;
  const MutexLock lock(stats_mutex_);
  const std::optional<HistoryReach> reach = history_.Reach(options_.history, now);
  if (!reach) return NoHistory();
  if (time > now + kClockTolerance) {
    return absl::OutOfRangeError(absl::StrFormat("%s is in the future; the server's time is %s",
                                                 FormatMoment(time), FormatMoment(now)));
  }
  const std::optional<History::Base> base = history_.BaseFor(time);
  if (!base || time < reach->start) {
    return absl::OutOfRangeError(
        absl::StrFormat("%s is outside the history, whose earliest moment is %s; use a backup file",
                        FormatMoment(time), FormatMoment(reach->start)));
  }
  auto checkpoint = std::make_shared<const uint64_t>(base->checkpoint);
  being_read_.push_back(checkpoint);
  return Past(long_reads_, std::move(checkpoint), writer_.committed(), time);
}

uint64_t Store::OldestCheckpointBeingRead() {
  std::erase_if(being_read_, [](const auto& checkpoint) { return checkpoint.expired(); });
  uint64_t oldest = UINT64_MAX;
  for (const std::weak_ptr<const uint64_t>& checkpoint : being_read_) {
    if (const auto held = checkpoint.lock()) oldest = std::min(oldest, *held);
  }
  return oldest;
}

absl::Status Store::TendHistory() {
  MutexLock lock(stats_mutex_);
  history_.Expire(options_.history, now_, followed(), OldestCheckpointBeingRead());
  const bool moved = history_.floor() > floor_;
  lock.Unlock();
  if (moved && Clock::now() >= next_trim_) RUNG_RETURN_IF_ERROR(TrimToHistory());
  RUNG_RETURN_IF_ERROR(MakeRoomOnDisk());
  return AnswerCheckpointRequests();
}

// History goes well before the disk is so short that a write would be refused.
absl::Status Store::MakeRoomOnDisk() {
  while (const std::optional<uint64_t> free_bytes = log_.FreeBytes()) {
    MutexLock lock(stats_mutex_);
    const uint64_t wanted = options_.disk.BytesToKeepHistory(stats_.sizes);
    if (*free_bytes >= wanted || !history_.DropOldest()) break;
    lock.Unlock();
    RUNG_RETURN_IF_ERROR(TrimToHistory());
  }
  return absl::OkStatus();
}

absl::Status Store::AnswerCheckpointRequests() {
  if (finished_requests_.empty()) return absl::OkStatus();
  if (std::ranges::any_of(finished_requests_, &CheckpointRequest::drop_history)) {
    if (Clock::now() < std::max(drop_history_at_, next_trim_)) return absl::OkStatus();
    MutexLock lock(stats_mutex_);
    while (history_.DropOldest()) {
    }
    const uint64_t floor = history_.floor();
    lock.Unlock();
    RUNG_RETURN_IF_ERROR(TrimToHistory());
    RUNG_RETURN_IF_ERROR(TrimToHistory());  // It returns once the first has deleted its part.
    if (floor_ < floor) return absl::OkStatus();
  }
  for (CheckpointRequest& request : finished_requests_) request.done.set_value(absl::OkStatus());
  finished_requests_.clear();
  return absl::OkStatus();
}

absl::Status Store::TrimToHistory() {
  MutexLock lock(stats_mutex_);
  const uint64_t floor = history_.floor();
  lock.Unlock();
  absl::Status status = writer_.Trim(floor);
  if (status.ok()) {
    floor_ = floor;
  } else if (followed() && !IsFenced(status)) {
    // A lost connection must not cost the lead.
    next_trim_ = Clock::now() + kTrimRetryInterval;
    return absl::OkStatus();
  } else {
    group_.Fail(status);
  }
  return status;
}

}  // namespace rung::storage
