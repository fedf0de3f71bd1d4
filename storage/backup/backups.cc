#include "storage/backup/backups.h"

#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/reason.h"

namespace rung::storage {

absl::StatusOr<std::shared_ptr<Backup>> Backups::Start(const Keyspace& keyspace) {
  ForgetEnded();
  if (backups_.size() == kMostAtOnce) {
    return ErrorFor(
        Reason::kBusy,
        absl::StrFormat("%d backups are running already; wait for one to finish", kMostAtOnce));
  }
  auto backup = std::make_shared<Backup>(keyspace, slice_bytes_);
  backups_.push_back(backup);
  return backup;
}

size_t Backups::unread_bytes() const {
  size_t bytes = 0;
  for (const std::weak_ptr<Backup>& running : backups_) {
    if (const std::shared_ptr<Backup> backup = running.lock()) bytes += backup->unread_bytes();
  }
  return bytes;
}

void Backups::Add(std::string_view effects) {
  ForgetEnded();
  FailSlowestUntilRoomFor(effects.size());
  for (const std::weak_ptr<Backup>& running : backups_) {
    const std::shared_ptr<Backup> backup = running.lock();
    if (backup != nullptr && backup->recording()) backup->Add(effects);
  }
}

void Backups::FailSlowestUntilRoomFor(size_t effect_bytes) {
  while (true) {
    size_t bytes = unread_bytes();
    std::shared_ptr<Backup> slowest;
    for (const std::weak_ptr<Backup>& running : backups_) {
      const std::shared_ptr<Backup> backup = running.lock();
      if (backup == nullptr || !backup->recording()) continue;
      bytes += effect_bytes;
      if (slowest == nullptr || backup->unread_bytes() > slowest->unread_bytes()) slowest = backup;
    }
    if (slowest == nullptr || bytes <= max_unread_bytes_) return;
    slowest->Fail(
        ErrorFor(Reason::kBusy, absl::StrFormat("backups fell %s behind new writes; take this one "
                                                "over a faster link or at a quieter time",
                                                FormatBytes(max_unread_bytes_))));
  }
}

void Backups::FailAll(const absl::Status& why) {
  for (const std::weak_ptr<Backup>& running : std::exchange(backups_, {})) {
    if (const std::shared_ptr<Backup> backup = running.lock()) backup->Fail(why);
  }
}

void Backups::ForgetEnded() {
  std::erase_if(backups_, [](const std::weak_ptr<Backup>& backup) { return backup.expired(); });
}

}  // namespace rung::storage
