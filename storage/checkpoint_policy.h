// When to start a checkpoint, and how fast to write it.
//
// The tail is the effects logged since the latest finished checkpoint began. Replaying a score
// costs several times as much as loading one from a checkpoint, so the tail is kept well below the
// size of the data: a quarter when a checkpoint starts, and a sixteenth more while it is written.
//
// Tasks and remembered replies replay quickly, and a busy queue logs a great many. Given room they
// count for an eighth, or checkpoints would mostly rewrite the tasks that are waiting.

#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rung::storage {

struct LogSizes {
  // The most that a checkpoint begun now would take, since each row is in the last or in the tail.
  // Changes made meanwhile add to it, as they may have a row written twice.
  uint64_t data_bytes() const { return checkpoint_bytes + tail_bytes - garbage_bytes; }

  uint64_t checkpoint_bytes = 0;
  uint64_t tail_bytes = 0;
  uint64_t quick_bytes = 0;         // Of the tail, as far as is known; see Journal::Record.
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

  bool Due(const LogSizes& log, bool room_for_a_long_tail) const {
    // Each abandoned checkpoint puts off the next, or a crash loop would fill a shared log.
    const uint64_t delay_bytes = log.unfinished_bytes / 8;
    const uint64_t discount = room_for_a_long_tail ? log.quick_bytes / 8 * 7 : 0;
    return log.tail_bytes >= std::max(min_bytes, log.checkpoint_bytes / 4 + discount) + delay_bytes;
  }
  // Dropping a large key frees much and logs almost nothing.
  bool Shrunk(const LogSizes& log) const {
    return log.members < log.checkpoint_members / 2 && log.checkpoint_bytes >= min_bytes;
  }

  size_t SliceBytes(size_t effect_bytes_in_commit) const {
    return std::clamp(16 * effect_bytes_in_commit, min_slice_bytes, max_slice_bytes);
  }
};

}  // namespace rung::storage
