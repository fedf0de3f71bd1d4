// Commands that are the same for sets and sorted sets. T is Set or SortedSet, and those for
// SortedSet work on boards too.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>

#include "absl/container/inlined_vector.h"
#include "absl/types/span.h"
#include "core/keyspace/command.h"
#include "core/set/member_list.h"

namespace rung {

// A result with repeats can be far larger than its set, so it has limits of its own.
inline constexpr size_t kMaxRepeatedPicks = 1'000'000;
inline constexpr size_t kMaxRepeatedPickBytes = 256 << 20;

// SCARD and ZCARD.
template <typename T>
struct CountMembers {
  static constexpr CommandInfo kInfo{"CountMembers", Role::kRead, Growth::kNone};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
};

// SISMEMBER, SMISMEMBER, ZSCORE and ZMSCORE. The result has the score of each member, if it is in.
template <typename T>
struct FindMembers {
  static constexpr CommandInfo kInfo{"FindMembers", Role::kRead, Growth::kNone};
  using Result = absl::InlinedVector<std::optional<double>, 1>;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  Hint hint() const { return members.empty() ? Hint{} : Hint{key, members[0]}; }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  absl::Span<const std::string_view> members;
};

// SREM and ZREM. The result is how many members were in.
template <typename T>
struct RemoveMembers {
  static constexpr CommandInfo kInfo{"RemoveMembers", Role::kWrite, Growth::kNone};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  Hint hint() const { return members.empty() ? Hint{} : Hint{key, members[0]}; }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  absl::Span<const std::string_view> members;
};

// SRANDMEMBER and ZRANDMEMBER. Every member is equally likely.
template <typename T>
struct PickMembers {
  static constexpr CommandInfo kInfo{"PickMembers", Role::kRead, Growth::kNone};
  using Result = MemberList;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  int64_t count = 1;
  bool allow_repeats = false;  // What Redis means by a negative count.
  size_t reply_budget = SIZE_MAX;
};

// SSCAN and ZSCAN. Cursors are those of StringTable::Scan.
template <typename T>
struct ScanMembers {
  static constexpr CommandInfo kInfo{"ScanMembers", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(members, cursor); }

    MemberList members;
    uint64_t cursor = 0;
  };

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  uint64_t cursor = 0;
  // How many members to look at, whether or not they match. As in Redis it is a hint, which a
  // ziplist ignores; `page_size` holds in either encoding.
  size_t count = SIZE_MAX;
  std::string_view pattern = "*";
  size_t page_size = kUnpaged;
  size_t reply_budget = SIZE_MAX;
};

}  // namespace rung
