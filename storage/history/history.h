// The checkpoints that a log still holds, and the rule for giving them up.
//
// From any of them the log can be replayed up to any later moment. The list is written at the end
// of each checkpoint, so a restart reads none of the records that it describes.

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/time.h"

namespace rung::storage {

struct HistoryPolicy {
  bool keeps_any() const { return length > Duration::zero() && max_bytes > 0; }

  Duration length = std::chrono::hours(24);
  uint64_t max_bytes = 1 << 30;  // Beyond what recovery needs.
  // A checkpoint begins this long after an erasure at the latest. Once `length` has passed too, the
  // log starts there, and the member's bytes are gone.
  Duration erasure_delay = std::chrono::minutes(45);
};

struct HistoryReach {
  WallTime start;
  uint64_t bytes = 0;
  HistoryPolicy policy;
};

class History {
 public:
  struct Base {
    uint64_t checkpoint = 0;  // Where it begins. 0 stands for the empty start of the log.
    WallTime time;            // The earliest moment that it can give.
    uint64_t offset = 0;      // How many bytes were logged before it. Only differences matter.
  };

  static absl::StatusOr<History> Decode(std::string_view bytes);
  std::string Encode() const;

  bool empty() const { return bases_.empty(); }
  // Nothing, if the policy keeps none.
  std::optional<HistoryReach> Reach(const HistoryPolicy& policy, WallTime now) const;
  // The latest that can give this moment.
  std::optional<Base> BaseFor(WallTime time) const;

  // These three need a base.
  const Base& latest() const { return bases_.back(); }
  uint64_t floor() const { return bases_.front().checkpoint; }
  uint64_t bytes() const { return latest().offset - bases_.front().offset; }

  void Add(const Base& base);
  // None of these drops the latest. In a log that is `followed`, the one before it stays for some
  // minutes whatever the policy, for the nodes that are still reading it.
  //
  // The limit on bytes spares the log from the checkpoint that is `being_read` on. Otherwise a
  // large restore would push out, with its own writes, the records that it has yet to read.
  void Expire(const HistoryPolicy& policy, WallTime now, bool followed, uint64_t being_read);
  void DropBelow(uint64_t floor);
  bool DropOldest();

 private:
  std::vector<Base> bases_;  // In the order of the log, which a step of the clock does not change.
};

// The error for a server that keeps none.
absl::Status NoHistory();

}  // namespace rung::storage
