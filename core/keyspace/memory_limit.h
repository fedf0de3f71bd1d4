#pragma once

#include <cstddef>

#include "absl/status/status.h"

namespace rung {

// The server's limit on memory, as commands and timers see it.
class MemoryLimit {
 public:
  virtual ~MemoryLimit() = default;

  // Cheap enough to ask for every command.
  virtual bool Reached() = 0;
  // Fails with ResourceExhausted if this many more bytes would pass the limit. For large amounts:
  // it may take tens of microseconds.
  virtual absl::Status CheckRoomFor(size_t bytes) = 0;
  // Past the limit there is an overdraft, for work that helps to empty the server. Fails with
  // ResourceExhausted once that is used up too.
  virtual absl::Status CheckOverdraft() = 0;
};

}  // namespace rung
