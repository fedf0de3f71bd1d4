#pragma once

#include <cstddef>
#include <cstdint>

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

}  // namespace rung::service
