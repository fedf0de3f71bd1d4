#include "storage/backup/backup.h"

#include <utility>

#include "absl/strings/str_format.h"

namespace rung::storage {

void Backup::Add(std::string_view effects) {
  if (snapshot_.finished() || !failure_.ok()) return;
  if (file_.size() - read_bytes_ + effects.size() <= options_.max_unread_bytes) {
    return encoder_.Add(effects);
  }
  Fail(absl::ResourceExhaustedError(absl::StrFormat(
      "the backup fell %d MiB behind new writes; take it over a faster link or at a quieter time",
      options_.max_unread_bytes >> 20)));
}

void Backup::Fail(absl::Status why) {
  failure_ = std::move(why);
  std::string().swap(file_);
}

// Half of each read is left for live effects. Writes that need more than that could outrun the
// snapshot for ever; they pile up instead, and end the backup.
absl::StatusOr<std::string> Backup::Read() {
  if (!failure_.ok()) return failure_;
  if (read_bytes_ == file_.size()) slice_bytes_owed_ = 0;
  slice_bytes_owed_ += static_cast<int64_t>(options_.slice_bytes);
  if (slice_bytes_owed_ > 0 && !snapshot_.finished()) AddSlice();
  std::string bytes = file_.substr(read_bytes_, 2 * options_.slice_bytes);
  read_bytes_ += bytes.size();
  if (read_bytes_ >= file_.size() / 2) file_.erase(0, std::exchange(read_bytes_, 0));
  return bytes;
}

void Backup::AddSlice() {
  std::string slice;
  snapshot_.Next(slice_bytes_owed_, slice);
  slice_bytes_owed_ -= std::ssize(slice);
  encoder_.Add(slice);
  if (snapshot_.finished()) encoder_.Finish();
}

}  // namespace rung::storage
