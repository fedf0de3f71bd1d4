#pragma once

#include <atomic>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "core/container/string_table.h"
#include "service/engine/request.h"

namespace rung::service {

// Remembers which keys have changes that are not committed yet, so that a read of other keys need
// not wait for the disk. A mark numbers each handing of effects to the log.
//
// Use it under the engine's lock, except for SetCommitted.
class WriteMarks {
 public:
  void Note(std::string_view changed_key) {
    (changed_key == Keyspace::kEveryKey ? every_key_ : newer_[HashOf(changed_key)]) = latest_ + 1;
  }
  // The changes noted so far have gone to the log.
  void Advance() {
    ++latest_;
    if (newer_.size() < kKeysWorthForgetting || older_end_ > committed()) return;
    older_ = std::exchange(newer_, {});
    newer_.reserve(2 * kKeysWorthForgetting);
    older_end_ = latest_;
  }
  uint64_t latest() const { return latest_; }
  void SetCommitted(uint64_t mark) { committed_.store(mark, std::memory_order_relaxed); }

  // Whether the request has only read keys whose changes are all committed.
  bool SawOnlyCommitted(const Request& request) const {
    if (every_key_ > committed()) return false;
    return request.OnlyReads([&](std::string_view key) {
      const uint64_t hash = HashOf(key);
      return CommittedIn(newer_, hash) && CommittedIn(older_, hash);
    });
  }

 private:
  using Marks = absl::flat_hash_map<uint64_t, uint64_t>;  // By the hash of the key.
  static constexpr size_t kKeysWorthForgetting = 512;

  uint64_t committed() const { return committed_.load(std::memory_order_relaxed); }
  bool CommittedIn(const Marks& marks, uint64_t hash) const {
    const auto found = marks.find(hash);
    return found == marks.end() || found->second <= committed();
  }

  // Two generations, so that committed keys are forgotten in bulk.
  Marks newer_;
  Marks older_;
  uint64_t older_end_ = 0;  // No mark in older_ is later.
  uint64_t every_key_ = 0;  // The mark of the last change to all keys at once.
  uint64_t latest_ = 0;
  std::atomic<uint64_t> committed_ = 0;
};

}  // namespace rung::service
