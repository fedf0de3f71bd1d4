#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/statusor.h"
#include "core/base/time.h"
#include "core/container/fifo_table.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

// Names one write, so that a repeat can be answered without applying it again.
struct RequestId {
  std::string_view caller;
  std::string_view id;
  uint64_t fingerprint = 0;  // Tells different requests apart, in any process.
};

// The replies to recent writes that carried a request id.
//
// A receipt ages by the steady clock, so no step of the wall clock ends or prolongs it. The wall
// clock says only how much is left of one that is read from the log.
class Receipts {
 public:
  static constexpr Duration kDefaultLifetime = std::chrono::minutes(10);
  static constexpr Duration kMaxLifetime = std::chrono::days(7);

  Receipts(Journal& journal, Duration lifetime) : journal_(journal), lifetime_(lifetime) {}

  size_t size() const { return rows_.size(); }
  size_t bytes() const { return rows_.bytes(); }
  bool full() const { return rows_.full(); }

  // The first reply, if this is a repeat. Fails if the id is too long or was used for another
  // request. The view is good until the next change.
  absl::StatusOr<std::optional<std::string_view>> Find(const RequestId& request) const;
  void Add(const RequestId& request, std::string_view reply, const Now& now);

  // Replaces by kWithheldReply each reply that contains `text`, among the next `bytes` or so. The
  // cursor is as in StringTable::Scan.
  uint64_t Withhold(std::string_view text, uint64_t cursor, size_t bytes, const Now& now);

  // When Expire next has work. Rounded up to a second, so that timers take receipts in bulk.
  SteadyTime next_expiry() const { return rows_.oldest_deadline(); }
  // Forgets a bounded number of old receipts.
  void Expire(SteadyTime now);
  // Forgets them all, without logging that. Returns what is left to free.
  FifoTable Clear() { return std::exchange(rows_, {}); }

  absl::Status Apply(const Row& row, const Now& now);
  void Dump(Dumper& dump, uint64_t part) const;

 private:
  struct Receipt;

  void Put(std::string_view key, const Receipt& receipt, const Now& now);

  Journal& journal_;
  const Duration lifetime_;
  FifoTable rows_;  // Caller and id -> a packed Receipt.
};

}  // namespace rung
