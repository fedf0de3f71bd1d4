#include "clients/cpp/src/admission.h"

#include "absl/strings/str_format.h"

namespace rung::client_internal {

absl::StatusOr<Admission::Ticket> Admission::Enter(size_t bytes) {
  const MutexLock lock(mutex_);
  if (closed_) return absl::FailedPreconditionError("the client is closed");
  if (count_ >= max_count_ || bytes > max_bytes_ - bytes_) {
    return absl::ResourceExhaustedError(
        absl::StrFormat("%d calls of %d bytes in all are under way; wait for some, or raise "
                        "max_pending_calls or max_pending_bytes",
                        count_, bytes_));
  }
  count_ += 1;
  bytes_ += bytes;
  return Ticket(this, bytes);
}

void Admission::Leave(size_t bytes) {
  const MutexLock lock(mutex_);
  count_ -= 1;
  bytes_ -= bytes;
  if (closed_ && count_ == 0) emptied_.notify_all();
}

void Admission::Close() {
  MutexLock lock(mutex_);
  closed_ = true;
  while (count_ > 0) emptied_.wait(lock);
}

}  // namespace rung::client_internal
