// Turning the rolling window.
//
// The next window is built in slices before it is needed: by the call that ends the season or
// changes the settings, or in the last minute of a calendar's season. If it is needed sooner, as
// after downtime, reads see the old window, whole, until the timer has built the new one.
#include <algorithm>
#include <chrono>

#include "core/board/value/board.h"
#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

constexpr std::chrono::minutes kDraftLead{1};

}  // namespace

// `last` is the current season or the next, and `in_last` is a moment of its period.
WindowSpec Board::WindowEndingWith(uint64_t last, WallTime in_last,
                                   const BoardSettings& settings) const {
  const uint64_t earlier = settings.rolling() - 1;
  const uint64_t lowest = last - std::min(last, earlier);
  WindowSpec spec{std::max(lowest, current_.number), last, settings.mode == ScoreMode::kIncrement};
  if (!past_) return spec;

  // Periods that had no season count too, so a week of days is never longer than a week.
  WallTime start = WallTime::min();
  if (const std::optional<Calendar>& calendar = settings.seasons->calendar) {
    start = calendar->Start(in_last);
    for (uint64_t i = 0; i < earlier; ++i) start = calendar->Start(start - Duration(1));
  }
  for (const Season* season = past_->seasons.Before(current_);
       season != nullptr && season->number >= lowest && season->info->end > start;
       season = past_->seasons.Before(*season)) {
    spec.first = season->number;
  }
  return spec;
}

absl::StatusOr<bool> Board::PrepareToEndSeason(bool is_first_slice) {
  if (settings().rolling() == 0) return true;
  return PrepareWindow(WindowEndingWith(current_.number + 1, keyspace().now().wall, settings()),
                       is_first_slice);
}

// Does one slice of the draft. Returns whether ServeWindow would now be quick.
absl::StatusOr<bool> Board::PrepareWindow(const WindowSpec& spec, bool check_memory) {
  if (size() <= keyspace().slice_steps() || (window() != nullptr && window()->spec() == spec)) {
    return true;
  }
  if (check_memory) {
    // A window has at least the members of its largest season.
    size_t bytes = 0;
    ForEachSeason([&](const Season& season) {
      if (spec.Covers(season.number)) bytes = std::max(bytes, season.ladder.bytes());
    });
    RUNG_RETURN_IF_ERROR(keyspace().CheckMemoryFor(bytes));
  }
  return ExtendDraft(spec);
}

// Does one slice of whatever `window_due` is due for.
void Board::AdvanceWindow() {
  const WallTime now = keyspace().now().wall;
  if (past_->window_due > now) return;
  const WallTime end = current_.info->end;
  if (IsTurning()) {
    const WindowSpec spec = WindowEndingWith(current_.number, end - Duration(1), settings());
    if (!PrepareWindow(spec, false).value()) return;
    if (window() == nullptr || window()->spec() != spec) ServeWindow(spec);
    const bool has_calendar = settings().seasons->calendar.has_value();
    past_->window_due = has_calendar ? end - kDraftLead : WallTime::max();
    return;
  }
  // A draft doubles the window's memory, so a full server holds one for as short a time as it can.
  if (keyspace().memory_is_short() ||
      PrepareWindow(WindowEndingWith(current_.number + 1, end, settings()), false).value()) {
    past_->window_due = WallTime::max();
  }
}

}  // namespace rung
