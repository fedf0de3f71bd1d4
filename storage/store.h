// Keeps a keyspace in a log: recovers it, commits its effects, writes its checkpoints, and keeps
// its history.
//
// It has no thread of its own. Its owner guards the keyspace with a mutex, and runs a log thread:
//
//   while (store.AwaitWork() && store.Step(keyspace_mutex).ok()) {}

#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/snapshot.h"
#include "storage/checkpoint_policy.h"
#include "storage/commit_times.h"
#include "storage/disk_policy.h"
#include "storage/group_commit.h"
#include "storage/history/history.h"
#include "storage/history/past.h"
#include "storage/log/record_log.h"
#include "storage/log_writer.h"
#include "storage/mutex.h"
#include "storage/recovery.h"

namespace rung::storage {

// Replays stored effects before serving, when whatever they drop can be freed on the spot.
absl::Status Load(std::string_view effects, Keyspace& keyspace);

class Store {
 public:
  struct Options {
    CheckpointPolicy checkpoints;
    size_t max_record_bytes = 4 << 20;
    // Any more, and the largest slice of a checkpoint could not keep its pace.
    size_t max_waiting_bytes = 1 << 20;
    // The longest that the log stands still. Zero, if no one follows it.
    Duration heartbeat_interval{0};
    DiskPolicy disk;
    HistoryPolicy history{.length = Duration::zero()};
  };

  struct Stats {
    uint64_t commits = 0;      // Since the store was opened.
    uint64_t checkpoints = 0;  // Likewise.
    CommitTimes commit_times;
    bool checkpointing = false;
    LogSizes sizes;
    std::optional<uint64_t> disk_free_bytes;  // Nothing, if the log has no disk of its own.
    uint64_t disk_needed_bytes = 0;           // With less free, CheckRoom fails.
    std::optional<HistoryReach> history;
  };

  // Replays `log` into `keyspace`, which must be empty, and only then becomes the log's writer.
  static absl::StatusOr<std::unique_ptr<Store>> Open(RecordLog& log, Keyspace& keyspace,
                                                     const Options& options);
  // For the writer of `epoch`, whose keyspace holds what was `recovered`.
  Store(RecordLog& log, Keyspace& keyspace, const Options& options, const Recovered& recovered,
        uint64_t epoch);

  const Recovered& recovered() const { return recovered_; }

  // Commits a whole checkpoint, for a keyspace that was filled without effects. A crash before it
  // returns leaves the log's contents as they were. Only before the log thread starts.
  absl::Status CheckpointNow();

  // Has the log thread write a checkpoint that begins after this call. The future is abandoned if
  // the store closes or fails first. Thread-safe.
  std::future<absl::Status> RequestCheckpoint(bool drop_history);

  // The data as it was at `time`, as far as that has been committed. OutOfRange if the history does
  // not reach it. While the result lives, the limit on the history's bytes spares what it reads.
  // Thread-safe.
  absl::StatusOr<Past> Recall(WallTime time);

  // Under the keyspace's mutex: the effects of one request, which commit together or not at all.
  void Add(std::string_view effects);
  // Effects may wait until this is called. Thread-safe.
  void RequestCommit() { group_.RequestCommit(); }

  // Whether new requests should wait for the next Step, because the disk is behind. Thread-safe.
  bool full() { return group_.open_effect_bytes() >= options_.max_waiting_bytes; }

  // ResourceExhausted if the disk is too full for the data to grow. Cheap, and thread-safe.
  absl::Status CheckRoom() const;

  // See GroupCommit::AfterCommit. Thread-safe.
  void AfterCommit(GroupCommit::Reply reply) { group_.AfterCommit(std::move(reply)); }

  // See GroupCommit::Suspend.
  bool Suspend(const absl::Status& error) { return group_.Suspend(error); }
  void Resume() { group_.Resume(); }

  // Thread-safe.
  Stats stats() const;

  // Blocks until Step has work. Returns false once the store is closed and all effects are written.
  bool AwaitWork();

  // Lets history age while nothing is written. Thread-safe.
  void SetTime(WallTime now) { now_ = now; }

  // Commits what has been added, with a slice of a checkpoint if one is due, and releases replies.
  // It skips the slice if the mutex is busy, so a long command delays no commit or heartbeat.
  // An error is final: memory is ahead of the log, so every reply from then on gets the error.
  absl::Status Step(Mutex& keyspace_mutex);

  // Abandons an unfinished checkpoint. Thread-safe.
  void Close() { group_.Close(); }

 private:
  using Clock = std::chrono::steady_clock;

  // A measurement only counts the bytes of a checkpoint, to learn whether one would fit the disk.
  enum class Purpose { kCheckpoint, kMeasurement };

  struct CheckpointRequest {
    bool drop_history;
    std::promise<absl::Status> done;
  };
  using CheckpointRequests = std::vector<CheckpointRequest>;

  // A walk over the keyspace, a slice with each Step.
  struct Scan {
    Purpose purpose;
    Snapshot snapshot;
    LogSizes before;
    uint64_t bytes = 0;
    uint64_t members = 0;
    // The rest are a checkpoint's.
    History::Base base;
    WallTime began;
    uint64_t erasures = 0;  // Those whose bytes it leaves behind.
    CheckpointRequests requests;
  };

  bool followed() const { return options_.heartbeat_interval > Duration::zero(); }
  bool HeartbeatDue() const { return followed() && Clock::now() >= next_heartbeat_; }
  bool Checkpointing() const { return scan_ && scan_->purpose == Purpose::kCheckpoint; }
  std::optional<Purpose> ScanWanted();
  bool CheckpointWanted() ABSL_EXCLUSIVE_LOCKS_REQUIRED(stats_mutex_);
  void ScanSlice(Purpose purpose, Mutex& keyspace_mutex);
  // Under the keyspace's mutex. Returns how many bytes it wrote.
  size_t ScanPart(Purpose purpose, size_t bytes);
  void BeginScan(Purpose purpose);  // These two as well.
  void EndCheckpoint();
  void AddHeartbeat();
  absl::Status Commit();
  void FinishCheckpoint(Scan& scan);
  void FinishMeasurement(const Scan& scan);
  void AbandonCheckpoint();
  void LookAtDisk();

  // In store_history.cc.
  // Trims what the history has no more use or room for.
  absl::Status TendHistory();
  uint64_t OldestCheckpointBeingRead() ABSL_EXCLUSIVE_LOCKS_REQUIRED(stats_mutex_);
  absl::Status MakeRoomOnDisk();
  absl::Status AnswerCheckpointRequests();
  absl::Status TrimToHistory();

  RecordLog& log_;
  RecordLog& long_reads_;
  Keyspace& keyspace_;
  const Options options_;
  const Recovered recovered_;
  GroupCommit group_;
  std::atomic<bool> short_of_disk_ = false;
  std::atomic<WallTime> now_;
  std::atomic<bool> clock_went_back_ = false;
  std::atomic<uint64_t> erasures_;       // As Erasures::count, of those that have been added.
  std::optional<WallTime> logged_time_;  // Under the keyspace's mutex.

  // The log thread's own.
  LogWriter writer_;
  std::optional<Scan> scan_;
  Clock::time_point next_heartbeat_;
  Clock::time_point next_measurement_;
  uint64_t measured_tail_bytes_ = 0;
  uint64_t committed_erasures_;
  std::optional<WallTime> shrunk_at_;
  uint64_t floor_ = 0;  // Of the last trim that succeeded.
  Clock::time_point next_trim_;
  // Their checkpoint is written, and their history is not dropped yet.
  CheckpointRequests finished_requests_;
  Clock::time_point drop_history_at_;

  mutable Mutex stats_mutex_;
  Stats stats_ ABSL_GUARDED_BY(stats_mutex_);
  History history_ ABSL_GUARDED_BY(stats_mutex_);                    // Never empty.
  std::optional<WallTime> erased_at_ ABSL_GUARDED_BY(stats_mutex_);  // As in Recovered.
  CheckpointRequests requests_ ABSL_GUARDED_BY(stats_mutex_);
  std::vector<std::weak_ptr<const uint64_t>> being_read_ ABSL_GUARDED_BY(stats_mutex_);
};

}  // namespace rung::storage
