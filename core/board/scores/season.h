#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>

#include "core/base/time.h"
#include "core/board/closing/close_task.h"
#include "core/board/scores/ladder.h"

namespace rung {

// Whether a request's `season` asks for the current one.
inline bool MeansCurrent(std::string_view season) { return season.empty() || season == "current"; }

// The numbers are part of the storage format.
enum class SeasonState : uint8_t { kOpen, kClosing, kClosed };

struct SeasonInfo {
  auto reply_fields() const { return std::tie(id, start, end, state); }
  bool operator==(const SeasonInfo&) const = default;

  std::string id;
  WallTime start;
  WallTime end = WallTime::max();  // Not part of the season. max() until it is known.
  SeasonState state = SeasonState::kOpen;
};

// A board without seasons has one of these all the same, with no `info`.
struct Season {
  uint64_t number = 0;  // Counts up from 0 within a board. Rows and page tokens refer to it.
  std::optional<SeasonInfo> info;
  Ladder ladder;
  std::unique_ptr<CloseTask> close_task;  // Null unless it closed with one.
};

}  // namespace rung
