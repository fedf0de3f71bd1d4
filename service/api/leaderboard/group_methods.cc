// Cohorts and teams.
#include "core/board/groups/league_commands.h"
#include "core/board/groups/team_commands.h"
#include "service/api/leaderboard/messages.h"
#include "service/api/leaderboard/methods.h"

namespace rung::service {
namespace {

void WriteCohort(const GetCohort::Result& result, WireWriter& out) {
  using Response = v1::GetCohortResponse;
  out.Integer(Response::kTierFieldNumber, result.tier);
  out.Integer(Response::kCohortFieldNumber, result.cohort);
  for (const BoardEntry& entry : result.entries)
    WriteEntry(Response::kEntriesFieldNumber, entry, out);
  WriteSeason(Response::kSeasonFieldNumber, result.season, out);
  out.Bytes(Response::kTierNameFieldNumber, result.tier_name);
  out.Bytes(Response::kPoolFieldNumber, result.pool);
}

}  // namespace

void AddGroupMethods(MethodTable& methods) {
  methods.AddUnary<v1::GetCohortRequest, v1::GetCohortResponse>(
      [](const v1::GetCohortRequest& in) {
        return GetCohort{in.board(), in.member(), in.season(), in.as_member(), in.with_times()};
      },
      WriteCohort);
  methods.AddUnary<v1::SetTierRequest, v1::SetTierResponse>(
      [](const v1::SetTierRequest& in) {
        return SetTier{in.board(), in.member(), in.tier()};
      },
      [](int previous, v1::SetTierResponse& response) { response.set_previous_tier(previous); });
  methods.AddUnary<v1::GetTeamRequest, v1::GetTeamResponse>(
      [](const v1::GetTeamRequest& in) {
        return GetTeam{in.board(), in.team(),       in.season(),
                       in.n(),     in.page_token(), in.with_times()};
      },
      [](const GetTeam::Result& result, WireWriter& out) {
        WriteEntryPage<v1::GetTeamResponse>(result.contributions, out);
        WriteEntry(v1::GetTeamResponse::kTeamFieldNumber, result.team, out);
      });
}

}  // namespace rung::service
