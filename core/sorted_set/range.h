// The three ways to name a run of a sorted set's members, and how each becomes ranks.
#pragma once

#include <cstdint>
#include <limits>
#include <string_view>
#include <variant>

#include "absl/status/status.h"
#include "core/sorted_set/sorted_scores.h"

namespace rung {

// Both ends are included, and a negative rank counts from the end.
struct ByRank {
  int64_t start = 0;
  int64_t stop = -1;
};

struct ByScore {
  struct Bound {
    double score;
    bool exclusive = false;
  };

  Bound min{-std::numeric_limits<double>::infinity()};
  Bound max{std::numeric_limits<double>::infinity()};
};

// Meant for equal scores. Where they differ, it is the first run of neighbours that are all within
// the bounds, and takes O(n) to find.
struct ByMember {
  enum Kind : uint8_t { kBelowAll, kInclusive, kExclusive, kAboveAll };
  struct Bound {
    Kind kind;
    std::string_view member;
  };

  Bound min{kBelowAll};
  Bound max{kAboveAll};
};

// By default, every member.
using MemberRange = std::variant<ByRank, ByScore, ByMember>;

// The ranks from `begin` up to, but not including, `end`, counted from the lowest score.
struct RankSpan {
  size_t size() const { return end - begin; }

  size_t begin = 0;
  size_t end = 0;
};

absl::Status CheckScore(std::string_view field, double score);
// Checks the range, and finds its key: null if that is missing. A board takes no ByMember, because
// its ties are not in order of name. Counts the work that RanksOf may take.
absl::StatusOr<SortedScores*> FindForRange(Keyspace& keyspace, std::string_view key,
                                           const MemberRange& range);

// O(log n). Only ByRank depends on the direction: backwards, its ranks count from the highest.
RankSpan RanksOf(const MemberRange& range, const SortedScores& set,
                 Direction direction = Direction::kForward);

}  // namespace rung
