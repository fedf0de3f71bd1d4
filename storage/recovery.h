// Reads a log back: a finished checkpoint and the effects since it began, in one pass.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "storage/commit_buffer.h"
#include "storage/history/history.h"
#include "storage/log/envelope.h"
#include "storage/log/record_log.h"
#include "storage/record.h"

namespace rung::storage {

// What has been read, which is all that a writer needs to carry on from there.
struct Recovered {
  Mark last;
  uint8_t format = kFormatVersion;  // Of the last record.
  uint64_t checkpoint = 0;          // Where the checkpoint begins; 0 if there is none.
  uint64_t checkpoint_bytes = 0;    // Its size.
  uint64_t tail_bytes = 0;          // The size of what was logged since it began.
  uint64_t unfinished = 0;        // Where the slices of later, unfinished checkpoints begin, or 0.
  uint64_t unfinished_bytes = 0;  // Their size.
  WallTime wall_time;             // The writer's, at its last effects; or 1970.
  bool empty = true;              // There was nothing to apply.
  History history;
  uint64_t offset = 0;                // Of the next record; see History::Base.
  std::optional<WallTime> erased_at;  // Of an erasure whose bytes no checkpoint has left behind.
};

using EffectSink = absl::FunctionRef<absl::Status(std::string_view effects)>;

// Passes effects to a sink in log order, a little at a time, and can keep up with a log that grows.
// Leaves out a commit whose last record was never written, and the slices of any later checkpoint.
// Changes nothing in the log. Not thread-safe.
class LogReader {
 public:
  explicit LogReader(RecordLog& log) : log_(log) {}
  // Reads the data as it was at `until`, from a checkpoint that was finished by then.
  LogReader(RecordLog& log, uint64_t checkpoint, WallTime until);

  const Recovered& recovered() const { return recovered_; }
  bool Reached(uint64_t sequence) const {
    return passed_until_ || recovered_.last.sequence >= sequence;
  }
  // A reader that will play the same effects as this one from here on, and holds no records.
  LogReader Bookmark() const;
  void NoteFloor(uint64_t floor) { recovered_.history.DropBelow(floor); }

  // Plays the next few records, none of them past `through`. The first call starts at the latest
  // checkpoint that was finished by then. DataLoss names the record. After Trimmed, start again
  // with a new reader and an empty keyspace; after an error from the log, just call again.
  absl::Status Advance(uint64_t through, EffectSink apply);

 private:
  enum class Phase { kUnstarted, kBeforeCheckpoint, kInCheckpoint, kTail };

  absl::Status Start(uint64_t through);
  void StartAt(uint64_t checkpoint);
  absl::Status Play(const Record& record, EffectSink apply);
  absl::Status PlayPart(PartKind kind, std::string_view bytes, EffectSink apply);
  absl::Status PlayEffects(std::string_view effects, EffectSink apply);
  void PlayWallTime(WallTime time);
  absl::Status EndCheckpoint(std::string_view history);

  RecordLog& log_;
  Recovered recovered_;
  Phase phase_ = Phase::kUnstarted;
  std::optional<WallTime> until_;
  bool passed_until_ = false;
  uint64_t epoch_ = 0;
  std::string partial_commit_;  // The payloads of a commit whose last record is still to come.
  uint64_t commit_start_ = 0;   // The first record of the commit being read.
  uint64_t commit_offset_ = 0;
  uint64_t last_erasure_ = 0;  // Where its commit starts.
  // Of the checkpoint that began last.
  uint64_t begin_ = 0;
  uint64_t begin_offset_ = 0;
  uint64_t slice_bytes_ = 0;
  uint64_t tail_bytes_before_ = 0;
};

// Reads a log that no one is writing, up to `head`.
absl::StatusOr<Recovered> Recover(RecordLog& log, uint64_t head, EffectSink apply);

}  // namespace rung::storage
