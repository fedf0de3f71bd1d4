#include "service/engine/memory/memory_gauge.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/reason.h"

namespace rung::service {

bool MemoryGauge::Full(SteadyTime now) {
  if (heap_ == nullptr) return false;
  thread_local uint64_t counted = 0;
  const uint64_t total = heap_->AllocatedByThisThread();
  allocated_ += total - std::exchange(counted, total);
  if (allocated_ >= stale_after_ || now >= stale_at_) Measure(now);
  return full_;
}

void MemoryGauge::Measure(SteadyTime now) {
  const size_t used = heap_->InUse();
  full_ = used >= limit_;
  stale_after_ = full_ ? UINT64_MAX : allocated_ + std::max<size_t>((limit_ - used) / 2, 1 << 20);
  // Time alone reveals what was freed, and what other threads took.
  stale_at_ = now + std::chrono::milliseconds(full_ ? 10 : 100);
}

absl::Status MemoryGauge::CheckRoomFor(size_t bytes) const {
  return heap_ == nullptr || heap_->InUse() + bytes <= limit_ ? absl::OkStatus() : Refusal();
}

absl::Status MemoryGauge::Refusal() const {
  return ErrorFor(
      Reason::kOutOfMemory,
      absl::StrFormat("memory is at its limit of %s; delete data, or raise --max-memory",
                      FormatBytes(limit_)));
}

}  // namespace rung::service
