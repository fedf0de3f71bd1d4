// Reading more of a board than one page holds, while it takes scores.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "cli/board/common.h"

namespace rung::cli {

// The best `limit` entries, in order and ranked among themselves. Each member that is there
// throughout counts once, with a score that it had meanwhile. Paging by rank would miss the members
// that move, so this reads the whole board, whatever the limit. Of `wanted`, the board, the season
// and the read options count.
v1::TopNResponse ReadWholeBoard(const Connection& server, const v1::TopNRequest& wanted,
                                size_t limit = SIZE_MAX);

}  // namespace rung::cli
