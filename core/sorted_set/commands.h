// Commands on sorted sets. All but the pop work on boards too: see SortedScores. Those shared with
// sets are in core/members.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/types/span.h"
#include "core/keys/condition.h"
#include "core/keyspace/command.h"
#include "core/set/member_list.h"
#include "core/sorted_set/range.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {

// ZADD.
struct SortedSetAdd {
  static constexpr CommandInfo kInfo{"SortedSetAdd", Role::kWrite, Growth::kGrows};
  struct Result {
    size_t added = 0;
    size_t updated = 0;
  };

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  Hint hint() const {
    return members.empty() ? Hint{} : Hint{key, members[0].member, members[0].score};
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  absl::Span<const ScoredMember> members;
  Condition condition;
};

// ZINCRBY and ZADD INCR. The result is the new score, unless the condition did not hold.
struct SortedSetIncrement {
  static constexpr CommandInfo kInfo{"SortedSetIncrement", Role::kWrite, Growth::kGrows};
  using Result = std::optional<double>;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  Hint hint() const { return {key, member}; }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  std::string_view member;
  double amount = 0;
  Condition condition;
};

// ZRANK and ZREVRANK.
struct SortedSetRank {
  static constexpr CommandInfo kInfo{"SortedSetRank", Role::kRead, Growth::kNone};
  using Place = SortedScores::Place;
  using Result = std::optional<Place>;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  Hint hint() const { return {key, member}; }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  std::string_view member;
  bool reverse = false;
};

// ZCOUNT and ZLEXCOUNT.
struct SortedSetCount {
  static constexpr CommandInfo kInfo{"SortedSetCount", Role::kRead, Growth::kNone};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  MemberRange range;
};

// ZRANGE, its five older spellings, and ZRANGESTORE.
struct SortedSetRange {
  using Result = MemberPage;

  CommandInfo info() const {
    return destination ? CommandInfo{"SortedSetRangeAndStore", Role::kWrite, Growth::kGrows}
                       : CommandInfo{"SortedSetRange", Role::kRead, Growth::kNone};
  }
  void ForEachKey(KeyVisitor visit) const {
    visit("key", key);
    if (destination) visit("destination", *destination);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  MemberRange range;  // Its min is the lower end, also in reverse.
  bool reverse = false;
  int64_t offset = 0;  // A negative one selects nothing.
  int64_t limit = -1;  // A negative one is no limit.
  // Replaced as ClearDestination allows, and deleted by an empty result.
  std::optional<std::string_view> destination;
  size_t page_size = kUnpaged;
  size_t reply_budget = SIZE_MAX;
  std::string_view page_token;
};

// ZREMRANGEBYRANK, ZREMRANGEBYSCORE and ZREMRANGEBYLEX. The result is how many were removed.
struct SortedSetRemoveRange {
  static constexpr CommandInfo kInfo{"SortedSetRemoveRange", Role::kWrite, Growth::kNone};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  MemberRange range;
};

// ZPOPMIN, ZPOPMAX, ZMPOP and their blocking forms: takes from the first of the keys that exists.
// A member that does not fit the budget stays in the set.
struct SortedSetPop {
  static constexpr CommandInfo kInfo{"SortedSetPop", Role::kWrite, Growth::kNone};
  // As in Redis, no command may come between a write and the pops that it serves.
  static constexpr Taker kTaker{ValueType::kSortedSet, /*served_in_slices=*/false};
  struct Result {
    auto reply_fields() const { return std::tie(key, members); }

    std::string key;  // Empty if no member was taken.
    MemberList members;
  };

  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view key : keys) visit("keys", key);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Unsatisfied(const Result& result) const { return count > 0 && result.members.empty(); }

  absl::Span<const std::string_view> keys;
  bool max = false;
  int64_t count = 1;
  size_t reply_budget = SIZE_MAX;
};

}  // namespace rung
