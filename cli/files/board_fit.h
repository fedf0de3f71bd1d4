// How the rows of a file fit a board.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <unordered_map>

#include "cli/files/score_file.h"
#include "rung/v1/leaderboard.pb.h"

namespace rung::cli {

// The order, tiebreakers and rank style that the rows' own ranks imply, so that an export ranks
// the same on a new board. What the ranks do not show is left unspecified.
v1::Board SettingsImpliedBy(std::span<const ScoreRow> rows);

// The members' scores on the board now. It is called only if increments could pass a bound.
using ScoreLookup = std::function<std::unordered_map<std::string, double>()>;

// Throws a Failure that names a row that the board would refuse, by the server's own rule. The
// server sees a file one batch at a time, when the batches before are already written.
void CheckRowsFit(std::span<const ScoreRow> rows, const v1::Board& board, bool increments,
                  const ScoreLookup& current_scores);

}  // namespace rung::cli
