#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rung::service {

// What a request may still use while it holds the engine. Unlimited by default.
struct Budget {
  bool used_up() const { return reply_bytes == 0 || work == 0; }
  // Stops at zero, since an operation that has started may overdraw.
  void Spend(size_t bytes, uint64_t steps) {
    reply_bytes -= std::min(reply_bytes, bytes);
    work -= std::min(work, steps);
  }

  size_t reply_bytes = SIZE_MAX;
  uint64_t work = UINT64_MAX;  // In steps of Keyspace::work.
};

}  // namespace rung::service
