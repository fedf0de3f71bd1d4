// What the server learns from its allocator and from the system that it runs on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "service/engine/limits.h"
#include "service/engine/memory/heap.h"

namespace rung::service {

class ProcessHeap final : public Heap {
 public:
  size_t InUse() const override;
  uint64_t AllocatedByThisThread() const override;
};

// Gives each limit that is zero a value that suits the machine, and leaves the data enough file
// descriptors however many clients connect to `ports` ports.
Limits FitToMachine(Limits limits, int ports);

}  // namespace rung::service
