// The backups in progress. One ends when its reader lets go of it, on any thread. Everything else
// happens under the keyspace's mutex.
//
// They share a limit on the bytes that wait for their readers. Writes are never slowed or refused
// for them: the backup that is furthest behind fails instead.

#pragma once

#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/backup/backup.h"

namespace rung::storage {

class Backups {
 public:
  static constexpr size_t kMostAtOnce = 4;

  explicit Backups(size_t max_unread_bytes, size_t slice_bytes = 256 << 10)
      : max_unread_bytes_(max_unread_bytes), slice_bytes_(slice_bytes) {}

  bool empty() const { return backups_.empty(); }
  size_t unread_bytes() const;

  absl::StatusOr<std::shared_ptr<Backup>> Start(const Keyspace& keyspace);

  // Must be given the effects of every request, unless empty().
  void Add(std::string_view effects);
  void FailAll(const absl::Status& why);

 private:
  void ForgetEnded();
  std::vector<std::shared_ptr<Backup>> Running() const;

  const size_t max_unread_bytes_;
  const size_t slice_bytes_;
  std::vector<std::weak_ptr<Backup>> backups_;
};

}  // namespace rung::storage
