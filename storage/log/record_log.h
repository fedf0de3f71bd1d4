// The contract of a durable log: opaque records, numbered from 1 without gaps, and one writer.
//
// A writer holds an epoch. Acquiring a new epoch fences the old writer, whose appends then fail.
// Every method may block on a disk or a network. Thread-safe.

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace rung::storage {

struct LogState {
  uint64_t floor = 1;  // The first record that has not been trimmed.
  uint64_t head = 0;   // The last record; 0 in a new log.
  uint64_t epoch = 0;  // 0 until the first Acquire.
  std::string owner;   // The node that acquired `epoch`.

  bool operator==(const LogState&) const = default;
};

using RecordShrinker =
    absl::FunctionRef<absl::StatusOr<std::string>(uint64_t sequence, std::string_view record)>;

class RecordLog {
 public:
  virtual ~RecordLog() = default;

  // Where the log is kept, for messages.
  virtual std::string location() const = 0;

  // The room left on the log's disk, if it has one of its own. Cheap enough for every commit.
  virtual std::optional<uint64_t> FreeBytes() { return std::nullopt; }

  virtual absl::StatusOr<LogState> Describe() = 0;

  // Makes `node` the writer and returns its epoch. Fenced unless the head and the epoch are still
  // those of `seen`. Before this call, nothing alters what the log has stored. OK also means that
  // every record up to the head will survive a crash. A writer resigns by naming no node.
  virtual absl::StatusOr<uint64_t> Acquire(const LogState& seen, std::string_view node) = 0;

  // OK means that the record will survive a crash. Fenced means that it was not written, because
  // `epoch` is not the latest or `sequence` does not follow the head. After any other error it is
  // unknown whether it was.
  //
  // In a log that nodes share, the writer settles that by repeating the call. A repeat is OK, with
  // the same promise, if `epoch` is still the latest and the head is this very record. If it is
  // Fenced, the earlier attempt may still have been written.
  virtual absl::Status Append(uint64_t epoch, uint64_t sequence, std::string_view record) = 0;

  // The records that follow `after`, stopping once they hold `max_bytes`. Empty only at the head.
  // Trimmed if the first of them is gone; DataLoss if one is missing or unreadable.
  virtual absl::StatusOr<std::vector<std::string>> Read(uint64_t after, size_t max_bytes) = 0;

  // The same records, for long reads that must not hold up appends. It lasts as long as the log
  // that stores them.
  virtual RecordLog& ForLongReads() { return *this; }

  // Discards the records below `before`, but never the head. Fenced if `epoch` is not the latest.
  // Records are deleted in segments, and each call starts one. So once a later call has discarded
  // all that precede it, and one more has returned, none of their bytes remain.
  virtual absl::Status Trim(uint64_t epoch, uint64_t before) = 0;

  // A hint that the records below `before` are only history now, and not worth caching.
  virtual void Retire(uint64_t /*before*/) {}

  // Replaces each record from `first` to the head by what `shrink` makes of it, in order. An error
  // or a crash leaves each record whole, in one form or the other. A log that nodes share returns
  // Unimplemented, since its followers know records by their checksums.
  virtual absl::Status Shrink(uint64_t /*epoch*/, uint64_t /*first*/, RecordShrinker /*shrink*/) {
    return absl::UnimplementedError("the records of a shared log never change");
  }
};

inline absl::Status Fenced() { return absl::AbortedError("another server has taken over the log"); }
inline bool IsFenced(const absl::Status& status) { return absl::IsAborted(status); }

inline absl::Status Trimmed() { return absl::OutOfRangeError("the records have been trimmed"); }
inline bool IsTrimmed(const absl::Status& status) { return absl::IsOutOfRange(status); }

}  // namespace rung::storage
