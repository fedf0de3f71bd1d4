#pragma once

#include "service/engine/memory/heap.h"

namespace rung::service {

struct FakeHeap : Heap {
  size_t InUse() const override { return in_use; }
  uint64_t AllocatedByThisThread() const override { return allocated; }
  void Allocate(size_t bytes) {
    in_use += bytes;
    allocated += bytes;
  }

  size_t in_use = 0;
  static inline uint64_t allocated = 0;
};

}  // namespace rung::service
