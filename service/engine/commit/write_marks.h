#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string_view>

#include "core/container/string_table.h"
#include "service/engine/request.h"

namespace rung::service {

// Remembers when each key last changed, so that a read of quiet keys need not wait for the commit
// of others. Keys share marks by their hash, which can only make a read wait needlessly.
//
// Use it under the engine's lock, except for SetCommitted.
class WriteMarks {
 public:
  void Note(std::string_view changed_key) { marks_[Slot(changed_key)] = latest_ + 1; }
  // The changes noted so far have gone to the log.
  void Advance() { ++latest_; }
  uint64_t latest() const { return latest_; }
  void SetCommitted(uint64_t mark) { committed_.store(mark, std::memory_order_relaxed); }

  // Whether the request has only read keys whose changes are all committed.
  bool SawOnlyCommitted(const Request& request) const {
    const uint64_t committed = committed_.load(std::memory_order_relaxed);
    if (request.repeatable != nullptr) return false;
    for (const Operation* operation : request.operations) {
      if (operation->info().role != Role::kRead) return false;
      bool names_keys = false;  // One that names none, such as a listing, may have seen any.
      bool quiet = true;
      operation->ForEachKey([&](std::string_view /*field*/, std::string_view key) {
        names_keys = true;
        quiet &= marks_[Slot(key)] <= committed;
      });
      if (!names_keys || !quiet) return false;
    }
    return true;
  }

 private:
  static constexpr size_t kSlots = 4096;
  static size_t Slot(std::string_view key) { return HashOf(key) % kSlots; }

  std::array<uint64_t, kSlots> marks_{};
  uint64_t latest_ = 0;
  std::atomic<uint64_t> committed_ = 0;
};

}  // namespace rung::service
