// The folder of an embedded log: its lock, its small state file, and the names of its segments.
//
// The state file holds the format version and a LogState. Its head is a witness: it is written
// after a record is on disk, so a log that ends before it has lost a committed record. The file
// fits one disk sector, and so is overwritten whole or not at all. Not thread-safe.

#pragma once

#include <cstdint>
#include <filesystem>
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

  const std::filesystem::path& path() const { return lock_.path(); }
  std::filesystem::path segments_path() const;
  // Creates the segments' folder if need be, and makes every name on the way to a segment survive a
  // power cut. The last server may have died between creating one and syncing it.
  absl::Status SecureNames() const;

  // What the state file held when the folder was locked.
  const LogState& saved() const { return saved_; }
  absl::Status Save(const LogState& state) const;
  // Survives the death of the process. After a power cut the file may hold an earlier state.
  absl::Status SaveWithoutSync(const LogState& state) const;

  // The first record of each.
  absl::StatusOr<std::set<uint64_t>> ListSegments() const;
  SegmentName NameSegment(uint64_t first) const;

 private:
  DataFolder(File lock, File state) : lock_(std::move(lock)), state_(std::move(state)) {}

  absl::Status LoadState();

  File lock_;
  File state_;
  LogState saved_;
  uint64_t mark_ = 0;
};

}  // namespace rung::storage
