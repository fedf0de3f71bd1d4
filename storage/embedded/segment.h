// One file of the embedded log: consecutive records, each behind a header, and perhaps zeros.

#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "storage/embedded/file.h"

namespace rung::storage {

struct SegmentName {
  std::filesystem::path path;
  // Opens every header. It is random and stays in its folder, so no user's bytes can pass for one.
  uint64_t mark;
  uint64_t first;  // The sequence number of the first record.
};

// A segment's records up to the first that is not whole, in memory.
class Segment {
 public:
  static absl::StatusOr<Segment> Load(SegmentName name);

  uint64_t first() const { return name_.first; }
  // The first record that it lacks.
  uint64_t end() const { return name_.first + starts_.size() - 1; }
  bool Holds(uint64_t sequence) const { return first() <= sequence && sequence < end(); }
  std::string_view record(uint64_t sequence) const;

  // Whether a record after end() was begun. Then end() was committed, and is no torn write.
  bool HasLaterRecord() const;

  // For the segment of a writer that has stopped: makes the records after `last_synced` safe from a
  // power cut, and cuts off what follows them.
  absl::Status SyncAndTruncate(uint64_t last_synced) const;

 private:
  Segment(SegmentName name, std::string bytes) : name_(std::move(name)), bytes_(std::move(bytes)) {}

  // Returns whether another record was there.
  bool IndexNextRecord();

  SegmentName name_;
  std::string bytes_;
  std::vector<size_t> starts_{0};  // Of each header, and last of where the next would be.
};

// Gives a segment these records in place of those it has, all of them or none.
absl::Status ReplaceSegment(const SegmentName& name, std::span<const std::string> records);

class SegmentWriter {
 public:
  // Replaces a file of that name.
  static absl::StatusOr<SegmentWriter> Create(const SegmentName& name);

  // OK means that the record is on disk. After an error, the writer must not be used again.
  absl::Status Append(std::string_view record);
  bool full() const;

 private:
  SegmentWriter(File file, const SegmentName& name)
      : file_(std::move(file)), mark_(name.mark), next_(name.first) {}

  void Pad();

  File file_;
  uint64_t mark_;
  uint64_t next_;
  uint64_t size_ = 0;
  uint64_t padded_size_ = 0;
};

}  // namespace rung::storage
