// Turns commits into records and appends them, under one epoch. Not thread-safe.

#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "storage/commit_buffer.h"
#include "storage/log/record_log.h"

namespace rung::storage {

class LogWriter {
 public:
  struct Position {
    uint64_t epoch = 0;
    uint64_t head = 0;
    uint64_t checkpoint = 0;  // Where the latest finished checkpoint begins; 0 if there is none.
    uint64_t unfinished = 0;  // Where the latest one after that begins; 0 if there is none.
    uint64_t offset = 0;      // Of the next record; see History::Base.
  };

  LogWriter(RecordLog& log, Position position, size_t max_payload_bytes)
      : log_(log),
        position_(position),
        max_payload_bytes_(max_payload_bytes),
        committed_(position.head) {}

  // OK means that all of it is committed. After an error, the writer must not be used again.
  absl::Status Write(const CommitBuffer& commit);

  uint64_t head() const { return position_.head; }
  // The last record of the last whole commit. Thread-safe.
  uint64_t committed() const { return committed_; }
  uint64_t offset() const { return position_.offset; }
  // Whether the last commit held anything that followers act on.
  bool followers_must_play() const { return followers_must_play_; }

  // Discards the records below `before`, but none that recovery needs.
  absl::Status Trim(uint64_t before) {
    return log_.Trim(position_.epoch, std::min(before, position_.checkpoint));
  }
  // Takes back the room of the unfinished checkpoint, which must never be continued. An error
  // leaves the log whole, and the writer usable.
  absl::Status RemoveUnfinishedCheckpoint();

 private:
  absl::Status Append(std::string_view payload, bool ends_commit);

  RecordLog& log_;
  Position position_;
  const size_t max_payload_bytes_;
  std::atomic<uint64_t> committed_;
  bool followers_must_play_ = false;
};

}  // namespace rung::storage
