// What one score does to a member's entry, whichever call it came by.
#pragma once

#include <cstddef>
#include <optional>

#include "absl/status/statusor.h"
#include "core/board/scores/score_commands.h"
#include "core/board/value/board.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {

// All that can be checked without looking at the member's entry.
absl::Status CheckScoreFields(const AddScore& add, const BoardSettings& settings);

// The member's new standing, or none if the score is not taken because it is no better.
absl::StatusOr<std::optional<Standing>> DecideStanding(const AddScore& add,
                                                       const BoardSettings& settings,
                                                       Arithmetic arithmetic,
                                                       const std::optional<Standing>& old);

// For a score that is taken, on a board with teams. As CreditScore.
absl::Status CreditTeam(const AddScore& add, const BoardSettings& settings, uint64_t sequence,
                        Shares& shares);

// These two take a score whose fields have been checked, and change nothing if they fail. The
// members passed are listed as far as `passed_bytes` allows.
absl::StatusOr<AddScore::Result> AddToBoard(const AddScore& add, Board& board, Season& season,
                                            size_t passed_bytes);
absl::StatusOr<AddScore::Result> AddToSortedSet(const AddScore& add, SortedSet& set,
                                                Keyspace& keyspace, size_t passed_bytes);

}  // namespace rung
