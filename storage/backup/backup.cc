#include "storage/backup/backup.h"

#include <cassert>
#include <utility>

namespace rung::storage {

void Backup::Add(std::string_view effects) {
  assert(recording());
  encoder_.Add(effects);
  TakeEncoded();
}

void Backup::Fail(absl::Status why) {
  failure_ = std::move(why);
  unread_.Clear();
}

// Half of each read is left for live effects. Writes that need more than that could outrun the
// snapshot for ever; they pile up instead, and end the backup.
absl::StatusOr<std::string> Backup::Read() {
  if (!failure_.ok()) return failure_;
  if (unread_.empty()) slice_bytes_owed_ = 0;
  slice_bytes_owed_ += static_cast<int64_t>(slice_bytes_);
  if (slice_bytes_owed_ > 0 && !snapshot_.finished()) AddSlice();
  std::string bytes(unread_.Subcord(0, 2 * slice_bytes_));
  unread_.RemovePrefix(bytes.size());
  return bytes;
}

void Backup::AddSlice() {
  std::string slice;
  snapshot_.Next(slice_bytes_owed_, slice);
  slice_bytes_owed_ -= std::ssize(slice);
  encoder_.Add(slice);
  if (snapshot_.finished()) encoder_.Finish();
  TakeEncoded();
}

void Backup::TakeEncoded() { unread_.Append(std::exchange(encoded_, {})); }

}  // namespace rung::storage
