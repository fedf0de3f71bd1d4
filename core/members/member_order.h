// The order of a sorted set, for members that are not in one yet.
#pragma once

#include <span>

#include "core/set/score_source.h"

namespace rung {

inline constexpr auto kInListingOrder = [](const ScoredMember& a, const ScoredMember& b) {
  return a.score != b.score ? a.score < b.score : a.member < b.member;
};

// As std::sort with kInListingOrder, but with far fewer cache misses on many members.
void SortInListingOrder(std::span<ScoredMember> members);

}  // namespace rung
