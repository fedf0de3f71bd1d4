// Memory for results that follow the size of the data, and not that of the request: a whole sorted
// set, a union, every key. One that would pass the server's limit is refused, so that the client
// who asked for it is the one who is affected.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "core/keyspace/keyspace.h"

namespace rung {

// Needs up to this size are always met, so pages and small replies go on at the limit.
inline constexpr size_t kUncheckedResultBytes = 12 << 20;

// Fails with ResourceExhausted unless a command may allocate this much.
absl::Status CheckMemoryForResult(const Keyspace& keyspace, size_t bytes);

// Checks a reply whose size is known only as it is built.
class ReplyMemory {
 public:
  explicit ReplyMemory(const Keyspace& keyspace) : keyspace_(keyspace) {}

  // Whether the reply may grow to this many bytes. Cheap enough to ask for each item.
  bool Allows(size_t bytes) {
    if (bytes > allowed_ && status_.ok()) {
      allowed_ = bytes + bytes / 4;
      status_ = CheckMemoryForResult(keyspace_, kCopies * bytes);
    }
    return status_.ok();
  }
  // The error, once Allows has returned false.
  const absl::Status& status() const { return status_; }

 private:
  // A reply is encoded while its result is still held, into a buffer that grows by doubling.
  static constexpr size_t kCopies = 3;

  const Keyspace& keyspace_;
  size_t allowed_ = kUncheckedResultBytes / kCopies;
  absl::Status status_;
};

}  // namespace rung
