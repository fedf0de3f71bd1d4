#include "storage/backup/backups.h"

#include <utility>

#include "absl/strings/str_format.h"

namespace rung::storage {

absl::StatusOr<std::shared_ptr<Backup>> Backups::Start(const Keyspace& keyspace) {
  ForgetEnded();
  if (backups_.size() == kMostAtOnce) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("%d backups are running already; wait for one to finish", kMostAtOnce));
  }
  auto backup = std::make_shared<Backup>(keyspace, Backup::Options{});
  backups_.push_back(backup);
  return backup;
}

void Backups::Add(std::string_view effects) {
  ForgetEnded();
  for (const std::weak_ptr<Backup>& running : backups_) {
    if (const std::shared_ptr<Backup> backup = running.lock()) backup->Add(effects);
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
