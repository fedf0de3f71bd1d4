// The life of a season: open, then closing for the grace period, then closed, then dropped.
#include <algorithm>
#include <chrono>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/board/value/board.h"
#include "core/keyspace/keyspace.h"

namespace rung {
namespace {

// One catch-up closes this many seasons at most, and considers as many for dropping.
constexpr int kSeasonsPerCatchUp = 32;
constexpr std::chrono::minutes kBlockedRetry{1};
// On a board without a calendar, a smaller step of the clock is waited out.
constexpr std::chrono::minutes kSmallClockStep{1};

// A season that opens now has this id, unless it is taken.
std::string UsualSeasonId(const SeasonSettings& rules, uint64_t number, WallTime now) {
  return rules.calendar ? rules.calendar->Label(now) : std::to_string(number + 1);
}

}  // namespace

absl::Status CheckNoSeason(std::string_view key, std::string_view season) {
  if (MeansCurrent(season)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrFormat("\"%s\" has no seasons; leave season empty", key));
}

absl::Status CheckFirstSeason(Keyspace& keyspace, std::string_view board,
                              const BoardSettings& settings, std::string_view season) {
  if (MeansCurrent(season) || !settings.seasons) return CheckNoSeason(board, season);
  if (season == UsualSeasonId(*settings.seasons, 0, keyspace.now().wall) &&
      !CloseTask::FindUnfinished(keyspace, board, season)) {
    return absl::OkStatus();
  }
  return absl::FailedPreconditionError(absl::StrFormat(
      "there is no board \"%s\" yet, and its first season would be another; leave season empty",
      board));
}

absl::StatusOr<Season*> Board::FindSeason(std::string_view wanted) {
  if (MeansCurrent(wanted)) return &current_;
  if (!past_) return CheckNoSeason(name(), wanted);
  if (wanted == current_.info->id) return &current_;
  if (wanted == "previous") {
    if (Season* previous = past_->seasons.AtOrBefore(current_.number)) return previous;
    return absl::NotFoundError(absl::StrFormat("no season of \"%s\" has ended yet", name()));
  }
  if (Season* named = past_->seasons.Named(wanted)) return named;
  const Season* oldest = past_->seasons.AtOrAfter(0);
  return absl::NotFoundError(absl::StrFormat(
      "\"%s\" has no such season; its oldest is %s and its current one is %s", name(),
      (oldest != nullptr ? *oldest : current_).info->id, current_.info->id));
}

Season* Board::SeasonAtOrBefore(uint64_t number) {
  if (number >= current_.number) return &current_;
  return past_ ? past_->seasons.AtOrBefore(number) : nullptr;
}

Season* Board::SeasonNumbered(uint64_t number) {
  Season* season = SeasonAtOrBefore(number);
  return season != nullptr && season->number == number ? season : nullptr;
}

bool Board::TakesScores(const Season& season) const {
  return &season == &current_ ||
         (season.info->state == SeasonState::kClosing && !settings().league &&
          keyspace().now().wall < season.info->end + settings().seasons->grace);
}

bool Board::HasOverdueSeason() const {
  return past_ && std::min(current_.info->end, NextCloseTime()) <= keyspace().now().wall;
}

void Board::Configure(BoardSettings next) {
  const std::optional<SeasonSettings> before = settings().seasons;
  if (windows_ && next.rolling() == 0 && next != settings()) ServeWindow(std::nullopt);
  PutSettings(std::move(next));
  if (!settings().seasons) return;

  if (!before) {
    OpenSeason(0, WallTime::min());
  } else if (settings().seasons->calendar != before->calendar) {
    RedateCurrentSeason(current_.info->start);
  }
  if (before && settings().seasons->keep != before->keep) past_->surplus_left = 0;
  CloseAndDropSeasons();
}

void Board::EndSeasonNow() {
  PullBackEndedSeasons();
  EndSeason(keyspace().now().wall);
  CloseAndDropSeasons();
}

// A season also gives up an id that another board's close task uses under the new name.
void Board::ReaddressCloseTasks() {
  const std::string new_name(name());
  ForEachSeason([&](Season& season) {
    const CloseTask* own = season.close_task();
    const auto task = CloseTask::FindUnfinished(keyspace(), new_name, season.info->id);
    if (task && (own == nullptr || *own != *task)) {
      SeasonInfo info = *season.info;
      info.id = IdWithSuffix(info.id, season.number);
      PutSeason(season.number, std::move(info));
    }
    if (own != nullptr) own->Readdress(keyspace(), new_name, season.info->id);
  });
  CloseAndDropSeasons();
}

Deadlines Board::CalendarDeadlines() const {
  const WallTime close = past_->blocked || IsSettling() ? WallTime::max() : NextCloseTime();
  return {std::min(current_.info->end, close), past_->next_check};
}

bool Board::HasSlicedWork() const {
  return past_->window_due <= keyspace().now().wall || IsSettling();
}

Deadlines Board::NextDeadlines() const {
  if (!past_) return {};
  // Each slice goes behind the boards that are due already, and does not trust the wall clock.
  const Now& now = keyspace().now();
  return Earliest(CalendarDeadlines(),
                  HasSlicedWork() ? Deadlines{now.wall, now.steady + std::chrono::seconds(1)}
                                  : Deadlines{.wall = past_->window_due});
}

// Only the timer goes on with sliced work. If each lookup did, one batch would do all of it.
void Board::OnTimer() {
  if (past_ && HasSlicedWork() && !CalendarDeadlines().ReachedBy(keyspace().now())) {
    CloseAndDropSeasons();
  }
}

void Board::CatchUp() {
  if (!past_) return;
  const WallTime now = keyspace().now().wall;
  const bool due = CalendarDeadlines().ReachedBy(keyspace().now());
  if ((due || now < current_.info->start) && IsAheadOfTheClock()) {
    PullBackEndedSeasons();
    RedateCurrentSeason(current_.info->start);
  } else if (!due) {
    return;
  }
  if (current_.info->end <= now) RollOver();
  CloseAndDropSeasons();
}

// Opens the season that holds the present, so periods that were missed altogether get none.
void Board::OpenSeason(uint64_t number, WallTime earliest_start) {
  const WallTime now = keyspace().now().wall;
  const std::optional<Calendar>& calendar = settings().seasons->calendar;
  SeasonInfo info{.id = UsualSeasonId(*settings().seasons, number, now), .start = now};
  if (calendar) {
    info.start = std::max(calendar->Start(now), earliest_start);
    info.end = calendar->Next(now);
  }
  const bool label_used =
      calendar && past_ &&
      (current_.info->id.starts_with(info.id) || past_->seasons.HasIdStartingWith(info.id));
  if (label_used || CloseTask::FindUnfinished(keyspace(), name(), info.id)) {
    info.id = IdWithSuffix(info.id, number);
  }
  PutSeason(number, std::move(info));
}

std::string Board::IdWithSuffix(std::string_view id, uint64_t number) {
  for (uint64_t suffix = number + 1;; ++suffix) {
    std::string candidate = absl::StrFormat("%s.%d", id, suffix);
    if (!FindSeason(candidate).ok() && !CloseTask::FindUnfinished(keyspace(), name(), candidate)) {
      return candidate;
    }
  }
}

void Board::EndSeason(WallTime end) {
  const SeasonInfo& info = *current_.info;
  PutSeason(current_.number, {info.id, std::min(info.start, end), end, SeasonState::kClosing});
  OpenSeason(current_.number + 1, end);
}

// The calendar has reached the end of the current season.
void Board::RollOver() {
  const Calendar& calendar = *settings().seasons->calendar;
  const WallTime now = keyspace().now().wall;
  const WallTime period_start = calendar.Start(now);
  // It is this period's season after all, and was dated by a clock that was far behind.
  if (current_.info->end < period_start && current_.info->id.starts_with(calendar.Label(now))) {
    return RedateCurrentSeason(period_start);
  }
  const uint64_t number = current_.number;
  const bool empty = current_.ladder.size() == 0;
  EndSeason(current_.info->end);
  // Nobody can refuse a timer, so idle boards would otherwise grow past the limit.
  if (empty && keyspace().memory_is_short()) DropSeason(*SeasonNumbered(number));
}

// Whether the current season was dated by a clock that has since been put far back.
bool Board::IsAheadOfTheClock() const {
  const WallTime now = keyspace().now().wall;
  const std::optional<Calendar>& calendar = settings().seasons->calendar;
  if (!calendar) return current_.info->start > now + kSmallClockStep;
  return current_.info->end > calendar->Next(calendar->Next(now));
}

// It keeps its id, which scores on their way may name.
void Board::RedateCurrentSeason(WallTime start) {
  const WallTime now = keyspace().now().wall;
  const std::optional<Calendar>& calendar = settings().seasons->calendar;
  PutSeason(current_.number, {current_.info->id, std::min(start, now),
                              calendar ? calendar->Next(now) : WallTime::max()});
}

// A season that ended in what is now the future must not wait for that moment to come again.
void Board::PullBackEndedSeasons() {
  const WallTime now = keyspace().now().wall;
  for (auto at = past_->seasons.end(); at != past_->seasons.begin();) {
    const Season& season = *(--at)->second;
    const SeasonInfo& info = *season.info;
    if (info.end <= now) break;
    if (season.close_task() != nullptr) season.close_task()->MakeDue(keyspace());
    if (info.state == SeasonState::kClosing) {
      PutSeason(season.number, {info.id, std::min(info.start, now), now, info.state});
    }
  }
}

void Board::CloseAndDropSeasons() {
  Touch();
  const Now& now = keyspace().now();
  AdvanceWindow();
  absl::Status status;
  for (int i = 0; i < kSeasonsPerCatchUp && status.ok() && NextCloseTime() <= now.wall; ++i) {
    if (HasUnsettledCohorts()) status = SettleSomeCohorts(*past_->seasons.OldestClosing());
    if (HasUnsettledCohorts()) break;
    status = CloseOldestClosingSeason();
  }
  if (!status.ok() && !past_->blocked) {
    keyspace().Warn(absl::StrFormat("a season cannot close until close_queue takes its task: %s",
                                    status.message()),
                    name());
  }
  past_->blocked = !status.ok();
  // Until the window has turned, it may still need the seasons that are to go.
  if (!IsTurning()) DropSurplusSeasons();

  // The wall clock may be put back, so the steady one looks in just after the season is to end.
  const Duration until_end =
      std::min<Duration>(current_.info->end - now.wall, std::chrono::days(1));
  const Duration wait = past_->blocked ? kBlockedRetry : until_end + std::chrono::seconds(1);
  past_->next_check = past_->surplus_left > 0 && !IsTurning() ? now.steady : now.steady + wait;
}

absl::Status Board::CloseOldestClosingSeason() {
  const SeasonSettings& rules = *settings().seasons;
  const Season& season = *past_->seasons.OldestClosing();
  SeasonInfo info = *season.info;
  std::optional<CloseTask> task;
  if (!rules.close_queue.empty() && !settings().league) {
    // Not due "now", which on a clock that is far ahead would be long after it has been put right.
    RUNG_ASSIGN_OR_RETURN(
        task, CloseTask::Schedule(keyspace(), rules.close_queue, name(), info.id, NextCloseTime()));
  }
  info.state = SeasonState::kClosed;
  PutSeason(season.number, std::move(info), std::move(task));
  DropSurplusSoon();
  return absl::OkStatus();
}

void Board::DropSurplusSoon() {
  Touch();
  const size_t closed = past_->seasons.closed_count();
  past_->surplus_left = closed - std::min<size_t>(closed, settings().seasons->keep);
  past_->surplus_from = 0;
  past_->next_check = keyspace().now().steady;
}

void Board::DropSurplusSeasons() {
  for (int i = 0; i < kSeasonsPerCatchUp && past_->surplus_left > 0; ++i, --past_->surplus_left) {
    Season& season = *past_->seasons.AtOrAfter(past_->surplus_from);
    past_->surplus_from = season.number + 1;
    const CloseTask* task = season.close_task();
    if (task == nullptr || !task->IsUnfinished(keyspace())) DropSeason(season);
  }
}

WallTime Board::NextCloseTime() const {
  const Season* season = past_->seasons.OldestClosing();
  if (season == nullptr) return WallTime::max();
  // A league's season takes no late scores, so it does not wait for a clock that has stepped back.
  if (settings().league) return std::min(season->info->end, keyspace().now().wall);
  return season->info->end + settings().seasons->grace;
}

}  // namespace rung
