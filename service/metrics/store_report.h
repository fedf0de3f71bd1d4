#pragma once

#include <chrono>

#include "core/history/last_backup.h"
#include "service/metrics/scrape.h"
#include "storage/store.h"

namespace rung::service {

inline double UnixSeconds(WallTime time) {
  return std::chrono::duration<double>(time.time_since_epoch()).count();
}

inline void ReportLastBackup(const LastBackup& backup, Scrape& scrape) {
  scrape
      .Gauge("rung_last_backup_timestamp_seconds", "When a scheduled backup was last saved, or 0.")
      .Add(UnixSeconds(backup.time));
  scrape.Gauge("rung_backup_interval_seconds", "How long after it the next is due; 0 for never.")
      .Add(std::chrono::duration<double>(backup.interval).count());
}

inline void ReportStore(const storage::Store::Stats& stats, Scrape& scrape) {
  scrape.Counter("rung_commits_total", "Group commits to the log.").Add(stats.commits);
  scrape.Histogram("rung_commit_duration_seconds", "Time to write and sync a group commit.",
                   storage::CommitTimes::kBoundsSeconds, stats.commit_times.counts,
                   stats.commit_times.total_seconds);
  scrape.Counter("rung_checkpoints_total", "Checkpoints finished.").Add(stats.checkpoints);
  scrape.Gauge("rung_checkpoint_running", "1 while a checkpoint is being written.")
      .Add(stats.checkpointing ? 1 : 0);
  scrape.Gauge("rung_checkpoint_bytes", "Size of the latest finished checkpoint.")
      .Add(stats.sizes.checkpoint_bytes);
  scrape.Gauge("rung_log_tail_bytes", "Writes that a restart would replay on top of it.")
      .Add(stats.sizes.tail_bytes);
  if (stats.history) {
    scrape
        .Gauge("rung_history_start_timestamp_seconds", "The earliest moment that can be restored.")
        .Add(UnixSeconds(stats.history->start));
    scrape.Gauge("rung_history_bytes", "Log that is kept beyond what a restart needs.")
        .Add(stats.history->bytes);
  }
  if (!stats.disk_free_bytes) return;
  scrape.Gauge("rung_disk_needed_bytes", "With less room on the disk, new data is refused.")
      .Add(stats.disk_needed_bytes);
}

}  // namespace rung::service
