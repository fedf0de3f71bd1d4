// The folder of an embedded log: its locks, its two small files, and the names of its segments.
//
// `state` holds the format version and a LogState, and is only ever replaced whole. `head` is
// overwritten after each commit, with no sync: a log that ends before it has lost a committed
// record. A power cut may leave `head` stale or torn, so a bad one is ignored. Not thread-safe.

#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>

#include "storage/embedded/file.h"
#include "storage/embedded/segment.h"
#include "storage/log/record_log.h"

namespace rung::storage {

class DataFolder {
 public:
  // Creates the folder if need be. Fails if it is locked already, or if its state file is missing,
  // damaged or in a newer format.
  static absl::StatusOr<DataFolder> Lock(const std::filesystem::path& path);

  const std::filesystem::path& path() const { return folder_lock_.path(); }
  std::filesystem::path segments_path() const;
  // Creates the segments' folder if need be, and makes every name on the way to a segment survive a
  // power cut. The last server may have died between creating one and syncing it.
  absl::Status SyncNames() const;

  // The state when the folder was locked, with the highest head that either file showed.
  const LogState& saved() const { return saved_; }
  // Writes the current format, so an older server refuses the folder from then on.
  absl::Status Save(const LogState& state);
  // Notes that the records up to the head are on disk. Only after Save.
  void NoteHead(const LogState& state) const;

  // The first record of each.
  absl::StatusOr<std::set<uint64_t>> ListSegments() const;
  SegmentName NameSegment(uint64_t first) const;

 private:
  DataFolder(File folder_lock, File file_lock)
      : folder_lock_(std::move(folder_lock)), file_lock_(std::move(file_lock)) {}

  absl::Status LoadState();
  void LoadHead();

  File folder_lock_;  // The only one that a server of format 1 takes.
  File file_lock_;    // On NFS, only the lock of a regular file reaches other machines.
  std::optional<File> head_file_;
  LogState saved_;
  uint64_t mark_ = 0;
};

}  // namespace rung::storage
