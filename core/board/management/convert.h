// Turning a sorted set into a board, in place.
#pragma once

#include <cstddef>

#include "absl/status/statusor.h"
#include "core/board/value/board.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {

// The conversion is one step, which other calls wait for.
inline constexpr size_t kMaxConvertedMembers = 1'000'000;

// Replaces `set` by a board with its name, expiry and scores. Ties keep the order that they have
// when the set is read in the board's direction, and tiebreakers are zero. Changes nothing if the
// set is too large, or holds what a board cannot. The settings must be valid.
absl::StatusOr<Board*> ConvertToBoard(const SortedSet& set, const BoardSettings& settings,
                                      Keyspace& keyspace);

}  // namespace rung
