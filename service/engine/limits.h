#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "core/base/time.h"

namespace rung::service {

// The limits that depend on the machine; those that do not are in core/base/limits.h.
struct Limits {
  static constexpr size_t kNone = SIZE_MAX / 4;

  // For requests and replies on their way; see ClientMemory.
  size_t client_memory() const { return std::max<size_t>(memory / 8, 32 << 20); }
  // For the writes that backups have yet to send. It is apart from `memory`, so that a slow backup
  // never makes the server refuse a write.
  size_t backup_memory() const { return std::clamp<size_t>(memory / 32, 16 << 20, 256 << 20); }
  // For the replies that are kept for clients which number their batches; see ClientTable.
  size_t client_table_memory() const { return std::clamp<size_t>(memory / 32, 8 << 20, 256 << 20); }
  // Unary gRPC calls under way. Those that wait can never take every place.
  size_t calls() const { return 2 * waiters + 1'000; }

  size_t memory = kNone;
  size_t connections = kNone;  // On each port.
  size_t waiters = kNone;
  size_t streams = kNone;
  Duration slow_request{0};  // A longer one is logged. Zero: none is.
};

}  // namespace rung::service
