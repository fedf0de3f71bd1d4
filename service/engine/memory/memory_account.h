#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"
#include "core/keyspace/memory_limit.h"
#include "service/engine/limits.h"
#include "service/engine/memory/client_memory.h"
#include "service/engine/memory/heap.h"

namespace rung::service {

// Where the process's memory is, in bytes.
struct MemoryUse {
  size_t total = 0;
  size_t data = 0;  // All that has no other owner.
  size_t request_ids = 0;
  size_t clients = 0;
  size_t backups = 0;
};

// The one account of memory: what the heap holds, who owns it, and how that stands against the
// limit. It becomes the keyspace's limit, so commands and timers go by it too.
//
// It measures the heap more often the nearer the limit is, so it is cheap enough to ask for every
// operation. Use it under the engine's lock, except for clients().
class MemoryAccount final : public MemoryLimit {
 public:
  // With no heap, there is always room.
  MemoryAccount(Keyspace& keyspace, const Limits& limits, const Heap* heap);
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;

  ClientMemory& clients() { return clients_; }
  void set_backup_bytes(size_t bytes) { backup_bytes_ = bytes; }
  MemoryUse Use() const { return UseOf(heap_ == nullptr ? 0 : InUse()); }
  size_t limit() const { return limit_; }
  // All that the threads which ask had allocated when they last did.
  uint64_t allocated() const { return allocated_; }

  bool Reached() override;
  absl::Status CheckRoomFor(size_t bytes) override;
  absl::Status CheckOverdraft() override;
  // The error for growth at the limit. It says where the memory is.
  absl::Status Refusal() const;

 private:
  size_t InUse() const { return heap_->InUse() + keyspace_.census().reserved_bytes; }
  void Measure();
  MemoryUse UseOf(size_t total) const;

  Keyspace& keyspace_;
  const Heap* const heap_;
  const size_t limit_;
  ClientMemory clients_;
  size_t backup_bytes_ = 0;

  size_t used_ = 0;
  // The least that was in use since the limit was reached. The overdraft counts from here, so a
  // server that starts far over its limit has one too.
  size_t overdraft_start_ = SIZE_MAX;

  uint64_t allocated_ = 0;
  // The next measurement comes at this time, or once allocated_ reaches this.
  SteadyTime stale_at_ = SteadyTime::min();
  uint64_t stale_after_ = 0;
};

}  // namespace rung::service
