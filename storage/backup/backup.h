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
#include "absl/strings/cord.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/snapshot.h"
#include "storage/backup/backup_file.h"

namespace rung::storage {

class Backup {
 public:
  Backup(const Keyspace& keyspace, size_t slice_bytes)
      : slice_bytes_(slice_bytes), snapshot_(keyspace), encoder_(keyspace.now().wall, encoded_) {}

  // Whether it still needs the effects of requests.
  bool recording() const { return failure_.ok() && !snapshot_.finished(); }
  size_t unread_bytes() const { return unread_.size(); }

  // Must be given the effects of every request since construction, while it is recording.
  void Add(std::string_view effects);

  // The next bytes of the file, at most two slices' worth; none at its end.
  absl::StatusOr<std::string> Read();

  // Every Read from now on gives this error.
  void Fail(absl::Status why);

 private:
  void AddSlice();
  void TakeEncoded();

  const size_t slice_bytes_;
  Snapshot snapshot_;
  std::string encoded_;           // The encoder's output, on its way to `unread_`.
  absl::Cord unread_;             // In pieces, so that it takes no more memory than its size.
  int64_t slice_bytes_owed_ = 0;  // Negative after a slice that large rows made too long.
  BackupEncoder encoder_;
  absl::Status failure_;
};

}  // namespace rung::storage
