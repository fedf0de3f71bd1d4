#include "core/board/groups/league_commands.h"

#include "absl/strings/str_format.h"
#include "core/board/league/standings.h"
#include "core/board/scores/ranking.h"
#include "core/board/value/board.h"

namespace rung {
namespace {

absl::StatusOr<Board*> FindLeague(Keyspace& keyspace, std::string_view name,
                                  std::string_view member) {
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_ASSIGN_OR_RETURN(Board * board, FindExistingBoard(keyspace, name));
  if (!board->settings().league) return LacksOption(name, "league");
  return board;
}

}  // namespace

absl::StatusOr<GetCohort::Result> GetCohort::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindLeague(keyspace, board, member));
  RUNG_ASSIGN_OR_RETURN(const Season* named, found->FindSeason(season));
  const Seat* seat = named->SeatOf(member);
  const Cohort* cohort = seat != nullptr ? &named->cohorts()->at(seat->cohort) : nullptr;
  Result result{.tier = cohort != nullptr ? cohort->info.tier : found->TierOf(member),
                .season = *named->info};
  result.tier_name = found->settings().league->tiers[result.tier - 1].name;
  if (cohort == nullptr) return result;

  result.cohort = seat->cohort;
  result.pool = cohort->info.pool;
  Ranking ranking(*found, *named, with_times);
  if (as_member) ranking.Reveal(member);
  std::vector<CohortPlace> standings =
      StandingsOf(*cohort, named->ladder, found->settings(), as_member ? member : "");
  // Once the season has ended, everyone is shown the real outcome, settled or not.
  if (as_member && named != &found->current() && cohort->info.state == CohortState::kPlaying) {
    const std::vector<CohortPlace> real = StandingsOf(*cohort, named->ladder, found->settings());
    for (CohortPlace& place : standings) place.zone = ZoneOfSeat(real, place.seat);
  }
  keyspace.CountWork(standings.size());
  result.entries.reserve(standings.size());
  for (const CohortPlace& place : standings) {
    BoardEntry& entry =
        result.entries.emplace_back(ranking.EntryAt(*ranking.Locate(place.member), place.member));
    entry.group_rank = place.rank;
    entry.zone = place.zone;
  }
  return result;
}

absl::StatusOr<int> SetTier::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Board * found, FindLeague(keyspace, board, member));
  RUNG_RETURN_IF_ERROR(CheckBytes("member", member.size(), LeagueSettings::kMaxMemberBytes));
  const int top_tier = found->settings().league->top_tier();
  if (tier < 1 || tier > top_tier) {
    return absl::InvalidArgumentError(
        absl::StrFormat("tier is %d; \"%s\" has tiers from 1 to %d", tier, board, top_tier));
  }
  const int previous = found->TierOf(member);
  found->SetTier(member, tier);
  return previous;
}

}  // namespace rung
