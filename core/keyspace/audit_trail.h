#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "absl/container/btree_map.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "core/base/time.h"
#include "core/keyspace/census.h"
#include "core/keyspace/dump.h"
#include "core/keyspace/effects.h"

namespace rung {

// Each has its own room in the trail, so that no flood of one pushes out another. The numbers are
// part of the storage format.
enum class AuditTier : uint8_t { kRoutine, kWrite, kPrivileged };

// admin.proto describes each field.
struct AuditEntry {
  static constexpr size_t kMaxMemberBytes = 256;

  WallTime undo_time() const { return time - Duration(1); }
  auto reply_fields() const {
    return std::tie(time, time, caller, action, key, prefix, member, detail, deleted_type,
                    deleted_size);
  }

  WallTime time;
  AuditTier tier = AuditTier::kWrite;
  std::string caller;
  std::string action;
  std::string key;
  std::string prefix;
  std::string member;
  std::string detail;
  std::string deleted_type;
  uint64_t deleted_size = 0;
};

// The latest calls that destroyed, moderated or configured something. core/history/auditing.h
// decides which those are.
//
// An entry's row is logged ahead of its call's effects, so it also marks the place in the log from
// which that call can be undone, even in the middle of a batch. Not thread-safe.
class AuditTrail {
 public:
  static constexpr std::array<size_t, 3> kMostEntries{1'000, 10'000, 10'000};  // By tier.
  static constexpr int kRoutineEntriesPerHour = 10;

  // The start of the `effects` of a request that ran at `ran`, up to its first call that was
  // audited after `until`.
  static std::string_view EffectsUntil(WallTime until, std::string_view effects, WallTime ran);

  explicit AuditTrail(Journal& journal) : journal_(journal) {}

  // Just after `now`, and after the entries made at this instant.
  WallTime NextTime(WallTime now) const;
  // Its row goes into the journal at `journal_offset`.
  void Add(const AuditEntry& entry, size_t journal_offset);
  // Whether a routine entry of this kind may be added now. Yes counts toward the hour's limit.
  bool AllowRoutine(std::string_view kind, SteadyTime now);
  // Takes its name out of every entry.
  void EraseMember(std::string_view member, std::string_view prefix);

  // Newest first, from the last numbered below `before`, until `visit` returns false.
  void VisitBefore(uint64_t before,
                   absl::FunctionRef<bool(uint64_t number, AuditEntry entry)> visit) const;
  // Hears of each Add, and must not call back.
  void OnEntry(std::function<void(const AuditEntry&)> listener) { listener_ = std::move(listener); }

  // Forgets every entry, without logging that.
  void Clear();
  absl::Status Apply(const Row& row);
  void Dump(Dumper& dump, uint64_t part) const;
  // For Dumper::ByScan.
  uint64_t Scan(uint64_t cursor, absl::FunctionRef<bool(uint64_t, std::string_view)> visit) const;

 private:
  struct Allowance {
    SteadyTime renewed_at = SteadyTime::min();
    int left = 0;
  };

  void Put(uint64_t number, const AuditEntry& entry, std::string_view row);
  void Erase(uint64_t number);

  Journal& journal_;
  absl::btree_map<uint64_t, std::string> rows_;  // By number, which rises.
  std::array<absl::btree_set<uint64_t>, kMostEntries.size()> tiers_;
  WallTime latest_time_;
  absl::flat_hash_map<std::string, Allowance> allowances_;
  std::function<void(const AuditEntry&)> listener_;
};

}  // namespace rung
