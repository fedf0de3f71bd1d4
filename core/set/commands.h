// Commands on sets. Those shared with sorted sets are in core/members.
#pragma once

#include <cstdint>
#include <string_view>

#include "absl/types/span.h"
#include "core/keyspace/command.h"
#include "core/set/member_list.h"
#include "core/set/set.h"

namespace rung {

// SADD. The result is how many members were new.
struct SetAdd {
  static constexpr CommandInfo kInfo{"SetAdd", Role::kWrite, Growth::kGrows};
  using Result = size_t;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  absl::Span<const std::string_view> members;
};

// SMEMBERS. ScanMembers gives the same a page at a time.
struct SetMembers {
  static constexpr CommandInfo kInfo{"SetMembers", Role::kRead, Growth::kNone};
  using Result = MemberList;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
};

// SPOP. A member that does not fit the budget stays in the set.
struct SetPop {
  static constexpr CommandInfo kInfo{"SetPop", Role::kWrite, Growth::kNone};
  using Result = MemberList;

  void ForEachKey(KeyVisitor visit) const { visit("key", key); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view key;
  int64_t count = 1;
  size_t reply_budget = SIZE_MAX;
};

// SMOVE. The result is whether the member was in the source.
struct SetMove {
  static constexpr CommandInfo kInfo{"SetMove", Role::kWrite, Growth::kGrows};
  using Result = bool;

  void ForEachKey(KeyVisitor visit) const {
    visit("source", source);
    visit("destination", destination);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view source;
  std::string_view destination;
  std::string_view member;
};

}  // namespace rung
