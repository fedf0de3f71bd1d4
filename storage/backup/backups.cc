#include "storage/backup/backups.h"

#include <algorithm>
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
  for (const auto& backup : Running()) bytes += backup->unread_bytes();
  return bytes;
}

void Backups::Add(std::string_view effects) {
  ForgetEnded();
  std::vector<std::shared_ptr<Backup>> recording = Running();
  std::erase_if(recording, [](const auto& backup) { return !backup->recording(); });
  std::ranges::sort(recording, {}, &Backup::unread_bytes);
  for (; !recording.empty(); recording.pop_back()) {
    if (unread_bytes() + recording.size() * effects.size() <= max_unread_bytes_) break;
    recording.back()->Fail(ErrorFor(
        Reason::kBusy, absl::StrFormat("backups fell %s behind new writes; take this one over a "
                                       "faster link or at a quieter time",
                                       FormatBytes(max_unread_bytes_))));
  }
  for (const auto& backup : recording) backup->Add(effects);
}

void Backups::FailAll(const absl::Status& why) {
  for (const auto& backup : Running()) backup->Fail(why);
  backups_.clear();
}

std::vector<std::shared_ptr<Backup>> Backups::Running() const {
  std::vector<std::shared_ptr<Backup>> running;
  for (const std::weak_ptr<Backup>& backup : backups_) {
    if (std::shared_ptr<Backup> held = backup.lock()) running.push_back(std::move(held));
  }
  return running;
}

void Backups::ForgetEnded() {
  std::erase_if(backups_, [](auto& backup) { return backup.expired(); });
}

}  // namespace rung::storage
