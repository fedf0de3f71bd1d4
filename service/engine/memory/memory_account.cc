#include "service/engine/memory/memory_account.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/limits.h"
#include "core/base/reason.h"

namespace rung::service {

MemoryAccount::MemoryAccount(Keyspace& keyspace, const Limits& limits, const Heap* heap)
    : keyspace_(keyspace), heap_(heap), limit_(limits.memory), clients_(limits.client_memory()) {
  keyspace_.set_memory_limit(this);
  keyspace_.clients().set_limit(limits.client_table_memory());
}

bool MemoryAccount::Reached() {
  if (heap_ == nullptr) return false;
  thread_local uint64_t counted = 0;
  const uint64_t total = heap_->AllocatedByThisThread();
  allocated_ += total - std::exchange(counted, total);
  if (allocated_ >= stale_after_ || keyspace_.now().steady >= stale_at_) Measure();
  return used_ >= limit_;
}

absl::Status MemoryAccount::CheckRoomFor(size_t bytes) {
  if (heap_ == nullptr) return absl::OkStatus();
  Measure();
  return used_ + bytes <= limit_ ? absl::OkStatus() : Refusal();
}

absl::Status MemoryAccount::CheckOverdraft() {
  return Reached() && used_ - overdraft_start_ >= limit_ / 8 ? Refusal() : absl::OkStatus();
}

void MemoryAccount::Measure() {
  const size_t in_use = InUse();
  used_ = in_use - std::min(in_use, backup_bytes_);  // Backups have a limit of their own.
  const bool full = used_ >= limit_;
  overdraft_start_ = full ? std::min(overdraft_start_, used_) : SIZE_MAX;
  stale_after_ = allocated_ + std::max<size_t>(full ? limit_ / 32 : (limit_ - used_) / 2, 1 << 20);
  // Time alone reveals what was freed, and what other threads took.
  stale_at_ = keyspace_.now().steady + std::chrono::milliseconds(full ? 10 : 100);
}

MemoryUse MemoryAccount::UseOf(size_t total) const {
  MemoryUse use{.total = total,
                .request_ids = keyspace_.receipts().bytes() + keyspace_.clients().bytes(),
                .clients = clients_.used(),
                .backups = backup_bytes_};
  use.data = total - std::min(total, use.request_ids + use.clients + use.backups);
  return use;
}

// Short, because a batch may repeat it for each of its operations.
absl::Status MemoryAccount::Refusal() const {
  struct Owner {
    size_t bytes;
    std::string_view name;
    std::string_view advice;
  };
  const MemoryUse use = UseOf(used_ + backup_bytes_);
  const Owner owners[] = {{use.data, "data", "delete some"},
                          {use.request_ids, "request ids", "lower --request-id-ttl"},
                          {use.clients, "client buffers", "retry"}};
  const Owner largest = std::ranges::max(owners, {}, &Owner::bytes);
  return ErrorFor(Reason::kOutOfMemory,
                  absl::StrFormat("memory is at its limit of %s, with %s in %s; %s, or raise "
                                  "--max-memory",
                                  FormatBytes(limit_), FormatBytes(largest.bytes), largest.name,
                                  largest.advice));
}

}  // namespace rung::service
