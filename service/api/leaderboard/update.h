// UpdateBoard's request as an edit of a board's settings, which changes only what it gives.
#pragma once

#include "absl/status/statusor.h"
#include "core/board/management/board_commands.h"
#include "rung/v1/leaderboard.pb.h"

namespace rung::service {

// The command points into the request.
absl::StatusOr<UpdateBoard> DecodeBoardUpdate(const v1::UpdateBoardRequest& request);

}  // namespace rung::service
