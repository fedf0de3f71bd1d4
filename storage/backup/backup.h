// Produces a backup file from a keyspace that keeps changing, at the pace of whoever reads it.
//
// Like a checkpoint, it is slices of a snapshot with the effects of live requests in between. So it
// restores to the moment of its last slice. Use it under the keyspace's mutex, between requests.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/snapshot.h"
#include "storage/backup/backup_file.h"

namespace rung::storage {

class Backup {
 public:
  struct Options {
    size_t slice_bytes = 256 << 10;
    size_t max_unread_bytes = 256 << 20;
  };

  Backup(const Keyspace& keyspace, const Options& options)
      : options_(options), snapshot_(keyspace), encoder_(keyspace.now().wall, file_) {}

  // Must be given the effects of every request since construction.
  void Add(std::string_view effects);

  // The next bytes of the file, at most two slices' worth; none at its end. ResourceExhausted if
  // the reader has fallen too far behind the writes.
  absl::StatusOr<std::string> Read();

  // Every Read from now on gives this error.
  void Fail(absl::Status why);

 private:
  void AddSlice();

  const Options options_;
  Snapshot snapshot_;
  std::string file_;  // The part that has been encoded, less what has been read and let go.
  size_t read_bytes_ = 0;
  int64_t slice_bytes_owed_ = 0;  // Negative after a slice that large rows made too long.
  BackupEncoder encoder_;
  absl::Status failure_;
};

}  // namespace rung::storage
