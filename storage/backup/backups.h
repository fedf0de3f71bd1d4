// The backups in progress. One ends when its reader lets go of it, on any thread. Everything else
// happens under the keyspace's mutex.

#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/backup/backup.h"

namespace rung::storage {

class Backups {
 public:
  // Each may hold much memory for a slow reader.
  static constexpr size_t kMostAtOnce = 4;

  bool empty() const { return backups_.empty(); }

  absl::StatusOr<std::shared_ptr<Backup>> Start(const Keyspace& keyspace);

  // Must be given the effects of every request, unless empty().
  void Add(std::string_view effects);
  void FailAll(const absl::Status& why);

 private:
  void ForgetEnded();

  std::vector<std::weak_ptr<Backup>> backups_;
};

}  // namespace rung::storage
