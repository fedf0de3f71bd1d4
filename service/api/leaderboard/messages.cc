#include "service/api/leaderboard/messages.h"

#include <cmath>

#include "service/api/calendar_convert.h"
#include "service/api/convert.h"
#include "service/api/enums.h"

namespace rung::service {
namespace {

absl::StatusOr<SeasonSettings> ToSeasonSettings(const v1::SeasonSettings& in) {
  SeasonSettings seasons{.close_queue = in.close_queue()};
  if (in.has_calendar()) {
    RUNG_ASSIGN_OR_RETURN(seasons.calendar, FromProto(in.calendar()));
  }
  if (in.keep() != 0) seasons.keep = in.keep();
  RUNG_ASSIGN_OR_RETURN(seasons.grace, ToDuration("seasons.grace", in.grace()));
  return seasons;
}

void SetSeasonSettings(const SeasonSettings& seasons, v1::SeasonSettings& out) {
  if (seasons.calendar) ToProto(*seasons.calendar, out.mutable_calendar());
  out.set_keep(seasons.keep);
  if (seasons.grace != Duration::zero()) SetDuration(seasons.grace, *out.mutable_grace());
  out.set_close_queue(seasons.close_queue);
}

}  // namespace

absl::StatusOr<BoardSettings> ToSettings(const v1::Board& board) {
  BoardSettings settings;
  RUNG_ASSIGN_OR_RETURN(settings.columns.score, ToEnum("order", board.order(), Order::kAscending));
  for (const int order : board.tiebreakers()) {
    RUNG_ASSIGN_OR_RETURN(settings.columns.tiebreakers.emplace_back(),
                          ToEnum("tiebreakers", order, Order::kAscending));
  }
  RUNG_ASSIGN_OR_RETURN(settings.mode, ToEnum("mode", board.mode(), ScoreMode::kIncrement));
  RUNG_ASSIGN_OR_RETURN(settings.rank_style,
                        ToEnum("rank_style", board.rank_style(), RankStyle::kDense));
  if (board.has_min_score()) settings.min_score = board.min_score();
  if (board.has_max_score()) settings.max_score = board.max_score();
  if (board.has_seasons()) {
    RUNG_ASSIGN_OR_RETURN(settings.seasons, ToSeasonSettings(board.seasons()));
  }
  return settings;
}

void SetSettings(const BoardSettings& settings, v1::Board& out) {
  out.set_order(FromEnum<v1::Order>(settings.columns.score));
  for (const Order order : settings.columns.tiebreakers) {
    out.add_tiebreakers(FromEnum<v1::Order>(order));
  }
  out.set_mode(FromEnum<v1::ScoreMode>(settings.mode));
  out.set_rank_style(FromEnum<v1::RankStyle>(settings.rank_style));
  if (std::isfinite(settings.min_score)) out.set_min_score(settings.min_score);
  if (std::isfinite(settings.max_score)) out.set_max_score(settings.max_score);
  if (settings.seasons) SetSeasonSettings(*settings.seasons, *out.mutable_seasons());
}

void SetEntry(BoardEntry&& entry, v1::Entry& out) {
  out.set_member(std::move(entry.member));
  out.set_score(entry.score);
  out.set_rank(entry.rank);
  out.set_group_rank(entry.group_rank);
  for (const int64_t tiebreaker : entry.tiebreakers) out.add_tiebreakers(tiebreaker);
  if (!entry.metadata.empty()) out.set_metadata(std::move(entry.metadata));
}

void SetSeason(const SeasonInfo& season, v1::Season& out) {
  out.set_id(season.id);
  SetTimestamp(season.start, *out.mutable_start_time());
  if (season.end != WallTime::max()) SetTimestamp(season.end, *out.mutable_end_time());
  out.set_state(FromEnum<v1::SeasonState>(season.state));
}

}  // namespace rung::service
