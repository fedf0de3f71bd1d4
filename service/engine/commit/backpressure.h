#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>

#include "absl/container/flat_hash_map.h"
#include "service/engine/request.h"

namespace rung::service {

// Holds requests back, unrun and in order, while the disk is behind.
//
// A read adds nothing for the disk to do, so it goes ahead, unless it could tell that it had
// overtaken a held request. Not thread-safe.
class Backpressure {
 public:
  size_t size() const { return held_.size(); }
  bool empty() const { return held_.empty(); }

  bool MustHold(const Request& request, bool disk_behind) const;
  void Hold(Request& request);
  // There must be one.
  Request& TakeOldest();
  // Removes the request if it is held and has asked to wait. Returns whether it did.
  bool RemoveIfItWaits(Request& request);

 private:
  void CountKeys(const Request& request, int sign);

  std::deque<Request*> held_;
  absl::flat_hash_map<uint64_t, int> mentions_;  // Of each key, by its hash.
  int writes_to_any_key_ = 0;
};

}  // namespace rung::service
