#include "core/board/groups/team_commands.h"

#include <algorithm>
#include <string>

#include "core/base/bytes.h"
#include "core/base/page_token.h"
#include "core/board/ladder/sequence.h"
#include "core/board/scores/ranking.h"

namespace rung {

absl::StatusOr<GetTeam::Result> GetTeam::Run(Keyspace& keyspace) const {
  constexpr size_t kDefaultContributions = 100;
  if (team.empty()) return absl::InvalidArgumentError("team is empty; give a name");
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("n", n, kDefaultContributions));
  const Listing listing("GetTeam", board, team);
  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  ByteReader in(position);
  const Ranking::Source source{.key = in.Varint(), .season = in.Varint()};
  SortKey last{in.Fixed64(), in.Fixed64()};
  if (!position.empty() && !in.done()) return ForeignPageToken();

  const ReadOptions options{View::kTeams, with_times};
  RUNG_ASSIGN_OR_RETURN(const Ranking teams,
                        position.empty() ? Ranking::Open(keyspace, board, season, options)
                                         : Ranking::Reopen(keyspace, board, source, options));
  RUNG_ASSIGN_OR_RETURN(const Ranking::Place place, teams.Require(board, team));
  const Contributions& all = *teams.stored_season()->teams()->ContributionsTo(team);
  keyspace.CountWork(std::min(all.size(), Contributions::kMostListed));

  Result result{teams.EntryAt(place, team), {.total = all.size(), .season = teams.season()}};
  std::vector<BoardEntry>& entries = result.contributions.entries;
  size_t bytes = 0;
  auto rank = static_cast<int64_t>(all.VisitAfter(SortKey(last), [&](const RankedItem& item) {
    BoardEntry& entry = entries.emplace_back(teams.columns(), item.key, item.member, "", 0);
    if (with_times) entry.update_time = UpdateTimeOf(item.key[1]);
    last = item.key;
    bytes += ReplySize(entry) + sizeof(entry.rank);
    return entries.size() < count && bytes < reply_budget;
  }));
  for (BoardEntry& entry : entries) entry.rank = ++rank;
  if (static_cast<size_t>(rank) < all.size()) {
    ByteWriter next;
    next.Varint(teams.source().key).Varint(teams.source().season).Fixed64(last[0]).Fixed64(last[1]);
    result.contributions.next_page_token = listing.TokenFor(next.view());
  }
  return result;
}

}  // namespace rung
