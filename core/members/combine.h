#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/types/span.h"
#include "core/keyspace/command.h"
#include "core/members/algebra.h"
#include "core/set/member_list.h"

namespace rung {

// How many members a paged combination may read. It runs in one go, and its result is kept.
inline constexpr size_t kMaxPagedCombineReads = 2'000'000;

enum class Combination : uint8_t { kIntersection, kUnion, kDifference };

// SINTER, SUNION, SDIFF, ZINTER, ZUNION and ZDIFF, with their STORE and CARD forms.
//
// T is the type of the result. A Set is made from sets; a SortedSet from sets, sorted sets and
// boards. Members are listed by score and then by bytes, but for unpaged sets, in any order.
//
// The first page computes the result, and leaves it in the keyspace's ResultCache for the later
// ones. A page that does not find it there computes it again.
template <typename T>
struct Combine {
  using Result = MemberPage;

  CommandInfo info() const {
    return destination ? CommandInfo{"CombineAndStore", Role::kWrite, Growth::kGrows}
                       : CommandInfo{"Combine", Role::kRead, Growth::kNone};
  }
  void ForEachKey(KeyVisitor visit) const {
    for (const std::string_view key : keys) visit("keys", key);
    if (destination) visit("destination", *destination);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  Combination combination;
  absl::Span<const std::string_view> keys;
  absl::Span<const double> weights;  // One for each key, or none.
  Aggregate aggregate = Aggregate::kSum;
  // Replaced as ClearDestination allows, and deleted by an empty result.
  std::optional<std::string_view> destination;
  bool count_only = false;
  int64_t count_limit = 0;  // Where to stop counting an intersection; 0 is nowhere.
  size_t page_size = kUnpaged;
  size_t reply_budget = SIZE_MAX;
  std::string_view page_token;
};

}  // namespace rung
