// Reads the data as it was at one moment out of a log that is being written, a step at a time.
//
// A step reads about a megabyte, blocks on the log, and takes no lock of the store's. Not
// thread-safe.

#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "core/history/key_rows.h"
#include "storage/recovery.h"

namespace rung::storage {

// Every effect that leads up to the moment.
class Past {
 public:
  // It holds on to `checkpoint`, by which the log's owner can tell what is still being read.
  Past(RecordLog& log, std::shared_ptr<const uint64_t> checkpoint, uint64_t head, WallTime time)
      : reader_(log, *checkpoint, time), head_(head), checkpoint_(std::move(checkpoint)) {}

  bool finished() const { return reader_.Reached(head_); }
  // Of the log, so far.
  uint64_t bytes_read() const { return reader_.recovered().offset; }
  // OutOfRange if the log has been trimmed meanwhile.
  absl::Status Step(EffectSink apply);
  // Takes a step, and returns a reader that repeats just that step.
  absl::StatusOr<Past> RepeatableStep(EffectSink apply);

 private:
  Past(LogReader reader, uint64_t head) : reader_(std::move(reader)), head_(head) {}

  LogReader reader_;
  uint64_t head_;
  std::shared_ptr<const uint64_t> checkpoint_;
};

// The effects of one key. A first pass finds which value had the name, and a second reads again the
// steps that mention it.
class PastKey {
 public:
  PastKey(Past past, std::string key) : search_(std::move(past)), finder_(std::move(key)) {}

  bool finished() const { return picker_ && steps_.empty(); }
  uint64_t bytes_read() const { return search_.bytes_read(); }
  // Appends the next effects, if this step has any. NotFound if no key had the name.
  absl::Status Step(std::string& effects);

 private:
  struct Searched {
    Past step;
    bool mentions_key;
  };

  absl::Status Search();

  Past search_;
  KeyFinder finder_;
  std::deque<Searched> steps_;
  std::optional<KeyPicker> picker_;  // Once the search is over.
};

}  // namespace rung::storage
