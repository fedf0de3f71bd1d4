#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "core/base/time.h"

namespace rung::service {

// The process's allocator. Thread-safe.
class Heap {
 public:
  virtual ~Heap() = default;

  // Takes tens of microseconds.
  virtual size_t InUse() const = 0;
  // All that the calling thread has ever allocated. Costs next to nothing.
  virtual uint64_t AllocatedByThisThread() const = 0;
};

// Compares the memory in use with its limit, cheaply enough to be asked for every operation: it
// measures more often the nearer the limit is. Not thread-safe.
class MemoryGauge {
 public:
  // With no heap, there is always room.
  MemoryGauge(const Heap* heap, size_t limit) : heap_(heap), limit_(limit) {}

  bool Full(SteadyTime now);
  // All that the threads which call Full had allocated by their latest calls.
  uint64_t allocated() const { return allocated_; }
  absl::Status CheckRoomFor(size_t bytes) const;
  absl::Status Refusal() const;

 private:
  void Measure(SteadyTime now);

  const Heap* const heap_;
  const size_t limit_;
  bool full_ = false;
  uint64_t allocated_ = 0;
  // The next measurement comes at this time, or once allocated_ reaches this.
  SteadyTime stale_at_ = SteadyTime::min();
  uint64_t stale_after_ = 0;
};

}  // namespace rung::service
