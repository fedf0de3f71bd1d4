#pragma once

#include <atomic>
#include <cstddef>

#include "absl/status/status.h"
#include "core/base/reason.h"

namespace rung::service {

// Counts the memory held for all clients together: requests that have not run, and replies that
// have not been taken. While it is tight, clients are made to wait, and dropped if they do not
// read. While it is full, large requests and large reads are refused too. Thread-safe.
class ClientMemory {
 public:
  // A request or a reply up to this size is never refused.
  static constexpr size_t kSmallBytes = 64 << 10;

  // One holder's part of the count, given back when it is destroyed. Not thread-safe.
  class Share {
   public:
    Share() = default;
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { Clear(); }

    void Set(ClientMemory& memory, size_t bytes) {
      // Whole pages only, so that small requests never touch the shared counter.
      bytes -= bytes % 4096;
      if (bytes == bytes_) return;
      memory.used_ += bytes - bytes_;
      memory_ = &memory;
      bytes_ = bytes;
    }
    void Clear() {
      if (bytes_ > 0) Set(*memory_, 0);
    }

   private:
    ClientMemory* memory_ = nullptr;
    size_t bytes_ = 0;
  };

  explicit ClientMemory(size_t limit) : limit_(limit) {}

  size_t used() const { return used_; }
  size_t limit() const { return limit_; }
  bool tight() const { return used() >= limit_ / 2; }
  bool full() const { return used() >= limit_; }

  // Whether a request or a reply of this size may be held now.
  absl::Status CheckRoom(size_t bytes) const {
    if (bytes <= kSmallBytes || !full()) return absl::OkStatus();
    return ErrorFor(Reason::kBusy, "client buffers are full; try again in a few seconds");
  }

 private:
  const size_t limit_;
  std::atomic<size_t> used_ = 0;
};

}  // namespace rung::service
