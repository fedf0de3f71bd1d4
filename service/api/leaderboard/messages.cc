#include "service/api/leaderboard/messages.h"

#include <cmath>

#include "service/api/calendar_convert.h"
#include "service/api/convert.h"
#include "service/api/enums.h"
#include "service/api/wire/wire_time.h"

namespace rung::service {
namespace {

absl::StatusOr<SeasonSettings> ToSeasonSettings(const v1::SeasonSettings& in) {
  SeasonSettings seasons{.close_queue = in.close_queue(), .rolling = in.rolling()};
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
  out.set_rolling(seasons.rolling);
}

absl::StatusOr<LeagueSettings> ToLeague(const v1::League& in) {
  RUNG_RETURN_IF_ERROR(CheckCount("league.tiers", in.tiers_size(), LeagueSettings::kMaxTiers));
  LeagueSettings league{.max_idle_drop = in.max_idle_drop()};
  if (in.cohort_size() != 0) league.cohort_size = in.cohort_size();
  for (const v1::League::Tier& tier : in.tiers()) {
    league.tiers.push_back({tier.name(), tier.promote(), tier.demote()});
  }
  if (in.has_min_promotion_score()) league.min_promotion_score = in.min_promotion_score();
  return league;
}

void SetLeague(const LeagueSettings& league, v1::League& out) {
  out.set_cohort_size(league.cohort_size);
  for (const Tier& tier : league.tiers) {
    v1::League::Tier& added = *out.add_tiers();
    added.set_name(tier.name);
    added.set_promote(tier.promote);
    added.set_demote(tier.demote);
  }
  if (league.min_promotion_score) out.set_min_promotion_score(*league.min_promotion_score);
  out.set_max_idle_drop(league.max_idle_drop);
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
  if (board.has_league()) {
    RUNG_ASSIGN_OR_RETURN(settings.league, ToLeague(board.league()));
  }
  settings.teams = board.teams();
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
  if (settings.league) SetLeague(*settings.league, *out.mutable_league());
  out.set_teams(settings.teams);
}

void WriteEntry(int field, const BoardEntry& entry, WireWriter& out) {
  out.Nested(field, [&] {
    out.Bytes(v1::Entry::kMemberFieldNumber, entry.member);
    out.Double(v1::Entry::kScoreFieldNumber, entry.score);
    out.Integer(v1::Entry::kRankFieldNumber, entry.rank);
    out.Packed(v1::Entry::kTiebreakersFieldNumber, entry.tiebreakers);
    out.Bytes(v1::Entry::kMetadataFieldNumber, entry.metadata);
    out.Integer(v1::Entry::kGroupRankFieldNumber, entry.group_rank);
    if (entry.zone) out.Integer(v1::Entry::kZoneFieldNumber, FromEnum<v1::Zone>(*entry.zone));
    if (entry.update_time) WriteTime(v1::Entry::kUpdateTimeFieldNumber, *entry.update_time, out);
  });
}

void WriteSeason(int field, const std::optional<SeasonInfo>& season, WireWriter& out) {
  if (!season) return;
  out.Nested(field, [&] {
    out.Bytes(v1::Season::kIdFieldNumber, season->id);
    WriteTime(v1::Season::kStartTimeFieldNumber, season->start, out);
    if (season->end != WallTime::max())
      WriteTime(v1::Season::kEndTimeFieldNumber, season->end, out);
    out.Integer(v1::Season::kStateFieldNumber, FromEnum<v1::SeasonState>(season->state));
  });
}

void SetSeason(const SeasonInfo& season, v1::Season& out) {
  out.set_id(season.id);
  SetTimestamp(season.start, *out.mutable_start_time());
  if (season.end != WallTime::max()) SetTimestamp(season.end, *out.mutable_end_time());
  out.set_state(FromEnum<v1::SeasonState>(season.state));
}

}  // namespace rung::service
