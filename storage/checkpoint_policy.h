// When to start a checkpoint, and how fast to write it.
//
// The tail is the effects logged since the latest finished checkpoint began. Replaying an effect
// costs several times as much as loading a checkpointed row, so the tail is kept well below the
// size of the data: a third when a checkpoint starts, and an eighth more while it is written.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rung::storage {

struct LogSizes {
  // The most that a checkpoint begun now would take, since each row is in the last or in the tail.
  uint64_t data_bytes() const { return checkpoint_bytes + tail_bytes - garbage_bytes; }

  uint64_t checkpoint_bytes = 0;
  uint64_t tail_bytes = 0;
  uint64_t checkpoint_members = 0;  // In the keyspace, when the checkpoint finished.
  uint64_t members = 0;             // In the keyspace now.
  uint64_t garbage_bytes = 0;       // Of the checkpoint and the tail, known to be out of date.
  uint64_t unfinished_bytes = 0;    // Of abandoned checkpoints that could not be removed.
};

struct CheckpointPolicy {
  // Below this, a checkpoint would save neither time nor space worth having.
  uint64_t min_bytes = 16 << 20;
  // Each commit carries one slice.
  size_t min_slice_bytes = 256 << 10;
  size_t max_slice_bytes = 8 << 20;

  bool Due(const LogSizes& log) const {
    // Each abandoned checkpoint puts off the next, or a crash loop would fill a shared log.
    const uint64_t delay_bytes = log.unfinished_bytes / 8;
    return log.tail_bytes >= std::max(min_bytes, log.checkpoint_bytes / 3) + delay_bytes;
  }
  // Dropping a large key frees much and logs almost nothing.
  bool Shrunk(const LogSizes& log) const {
    return log.members < log.checkpoint_members / 2 && log.checkpoint_bytes >= min_bytes;
  }

  size_t SliceBytes(size_t effect_bytes_in_commit) const {
    return std::clamp(8 * effect_bytes_in_commit, min_slice_bytes, max_slice_bytes);
  }
};

}  // namespace rung::storage
