// The life of a season: open, then closing for the grace period, then closed, then dropped.
#include <algorithm>
#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/board/board.h"
#include "core/keyspace/keyspace.h"
#include "core/queue/task_commands.h"

namespace rung {
namespace {

constexpr std::chrono::minutes kAnnounceRetry{1};

// `text` is UTF-8.
std::string JsonString(std::string_view text) {
  std::string json = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || static_cast<unsigned char>(c) < ' ') {
      absl::StrAppendFormat(&json, "\\u%04x", c);
    } else {
      json += c;
    }
  }
  return json + '"';
}

}  // namespace

absl::Status CheckNoSeason(std::string_view key, std::string_view season) {
  if (MeansCurrent(season)) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrFormat("\"%s\" has no seasons; leave season empty", key));
}

absl::StatusOr<Season*> Board::FindSeason(std::string_view wanted) {
  if (MeansCurrent(wanted)) return &current();
  if (!settings().seasons) return CheckNoSeason(name(), wanted);
  if (wanted == "previous") {
    if (seasons_.size() > 1) return &seasons_[seasons_.size() - 2];
    return absl::NotFoundError(absl::StrFormat("no season of \"%s\" has ended yet", name()));
  }
  const auto named = [&](const Season& season) { return season.info->id == wanted; };
  const auto found = std::find_if(seasons_.rbegin(), seasons_.rend(), named);
  if (found != seasons_.rend()) return &*found;
  return absl::NotFoundError(
      absl::StrFormat("\"%s\" has no such season; its oldest is %s and its current one is %s",
                      name(), seasons_.front().info->id, current().info->id));
}

Season* Board::SeasonNumbered(uint64_t number) {
  const uint64_t index = number - seasons_.front().number;
  return index < seasons_.size() ? &seasons_[index] : nullptr;
}

bool Board::TakesScores(const Season& season) const {
  return &season == &current() ||
         (season.info->state == SeasonState::kClosing &&
          keyspace().now().wall < season.info->end + settings().seasons->grace);
}

void Board::Configure(BoardSettings next) {
  const std::optional<SeasonSettings> before = settings().seasons;
  PutSettings(std::move(next));
  if (!settings().seasons) return;

  const std::optional<Calendar>& calendar = settings().seasons->calendar;
  if (!before) {
    OpenSeason(0, WallTime::min());
  } else if (calendar != before->calendar) {
    SeasonInfo info = *current().info;
    info.end = calendar ? calendar->Next(keyspace().now().wall) : WallTime::max();
    PutSeason(current().number, std::move(info));
  }
  retry_time_ = WallTime::min();
  CloseDueSeasons();
}

void Board::EndSeasonNow() {
  EndSeason(keyspace().now().wall);
  CloseDueSeasons();
}

Deadlines Board::NextDeadlines() const {
  if (!current().info) return {};
  return {.wall = std::min(current().info->end, NextCloseTime())};
}

void Board::CatchUp() {
  if (!NextDeadlines().ReachedBy(keyspace().now())) return;
  if (current().info->end <= keyspace().now().wall) EndSeason(current().info->end);
  CloseDueSeasons();
}

// Opens the season that holds the present, so periods that were missed altogether get none.
void Board::OpenSeason(uint64_t number, WallTime earliest_start) {
  const WallTime now = keyspace().now().wall;
  const std::optional<Calendar>& calendar = settings().seasons->calendar;
  if (!calendar) return PutSeason(number, {std::to_string(number + 1), now});

  std::string id = calendar->Label(now);
  const auto shares_label = [&](const Season& season) {
    return season.info && season.info->id.starts_with(id);
  };
  if (std::ranges::any_of(seasons_, shares_label)) absl::StrAppendFormat(&id, ".%d", number + 1);
  PutSeason(number, {id, std::max(calendar->Start(now), earliest_start), calendar->Next(now)});
}

void Board::EndSeason(WallTime end) {
  const SeasonInfo& info = *current().info;
  PutSeason(current().number, {info.id, info.start, end, SeasonState::kClosing});
  OpenSeason(current().number + 1, end);
}

void Board::CloseDueSeasons() {
  const WallTime now = keyspace().now().wall;
  int closed_now = 0;
  while (NextCloseTime() <= now) {
    const Season& season = seasons_[CountClosedSeasons()];
    SeasonInfo info = *season.info;
    if (AnnounceClose(info).ok()) {
      info.state = SeasonState::kClosed;
      PutSeason(season.number, std::move(info));
      ++closed_now;
    } else {
      Touch();
      retry_time_ = now + kAnnounceRetry;
    }
  }
  // A season makes way only for one that closes later, or its task would find no standings.
  if (closed_now == 0) return;
  const size_t keep = std::max(settings().seasons->keep, closed_now);
  while (CountClosedSeasons() > keep) DropOldestSeason();
}

absl::Status Board::AnnounceClose(const SeasonInfo& season) {
  const std::string& queue = settings().seasons->close_queue;
  if (queue.empty()) return absl::OkStatus();
  // Looking up a board would make it catch up too, and after a rename it could be this very one.
  if (keyspace().ListNames(ValueType::kBoard, queue, 1) == std::vector{queue}) {
    return absl::FailedPreconditionError("close_queue names a board");
  }
  const std::string payload =
      absl::StrFormat(R"({"board": %s, "season": %s})", JsonString(name()), JsonString(season.id));
  return ScheduleTask{.queue = queue, .payload = payload}.Run(keyspace()).status();
}

size_t Board::CountClosedSeasons() const {
  const auto closed = [](const Season& season) {
    return season.info->state == SeasonState::kClosed;
  };
  return std::ranges::partition_point(seasons_, closed) - seasons_.begin();
}

WallTime Board::NextCloseTime() const {
  const size_t closed = CountClosedSeasons();
  if (closed + 1 >= seasons_.size()) return WallTime::max();
  return std::max(seasons_[closed].info->end + settings().seasons->grace, retry_time_);
}

}  // namespace rung
