// What one group commit writes, and what recovery applies whole or not at all: a run of parts.

#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace rung::storage {

// These values are on disk.
enum class PartKind : uint8_t {
  kEffects = 1,  // Of one request.
  kCheckpointBegin = 2,
  kCheckpointSlice = 3,
  kCheckpointEnd = 4,  // Holds the History, this checkpoint included.
  kHeartbeat = 5,      // Shows followers that the writer is alive.
  kWallTime = 6,       // The writer's, for the effects that follow.
  kErasure = 7,        // The log up to here holds bytes of a member that has been erased.
};

// About what a database takes to keep a heartbeat. It counts toward the next checkpoint, so that an
// idle log is trimmed too.
inline constexpr size_t kHeartbeatBytes = 128;

// Holds parts of at most one checkpoint.
class CommitBuffer {
 public:
  void Add(PartKind kind, std::string_view bytes);
  void Clear();

  bool empty() const { return bytes_.empty(); }
  std::string_view bytes() const { return bytes_; }
  size_t effect_bytes() const { return effect_bytes_; }
  bool begins_checkpoint() const { return begins_checkpoint_; }
  bool ends_checkpoint() const { return ends_checkpoint_; }

 private:
  std::string bytes_;
  size_t effect_bytes_ = 0;
  bool begins_checkpoint_ = false;
  bool ends_checkpoint_ = false;
};

// Visits the parts in the bytes() of a commit, stopping at the first error.
absl::Status ForEachPart(std::string_view commit,
                         absl::FunctionRef<absl::Status(PartKind, std::string_view)> visit);

}  // namespace rung::storage
