#include "core/board/moderation/board_walk.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace rung {

std::optional<std::string> WalkBoards(Keyspace& keyspace, std::string_view prefix,
                                      std::string_view from,
                                      absl::FunctionRef<bool(Board&)> visit) {
  constexpr size_t kStepsPerBoard = 4;
  const size_t most = std::max<size_t>(1, keyspace.slice_steps() / kStepsPerBoard);
  const uint64_t enough = keyspace.work() + keyspace.slice_steps();
  std::vector<std::string> names =
      keyspace.ListNames(Board::kType, std::max(prefix, from), most + 1);
  for (size_t i = 0; i < names.size() && names[i].starts_with(prefix); ++i) {
    if (i == most || keyspace.work() >= enough) return std::move(names[i]);
    Board* board = keyspace.Find<Board>(names[i]).value_or(nullptr);
    if (board != nullptr && !visit(*board)) return std::move(names[i]);
    keyspace.CountWork(1);
  }
  return std::nullopt;
}

}  // namespace rung
