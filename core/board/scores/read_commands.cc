#include "core/board/scores/read_commands.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/base/page_token.h"
#include "core/board/scores/ranking.h"
#include "core/set/set.h"

namespace rung {
namespace {

struct GroupMember {
  Ranking::Place place;
  std::string_view name;
};

// Those who have an entry, best first, each once.
std::vector<GroupMember> LocateGroup(const Ranking& ranking,
                                     const std::vector<std::string_view>& listed, const Set* set) {
  std::vector<GroupMember> group;
  const auto add = [&](std::string_view name) {
    if (const auto place = ranking.Locate(name)) group.push_back({*place, name});
    return true;
  };
  std::ranges::for_each(listed, add);
  if (set != nullptr) set->members().ForEach(add);

  std::ranges::sort(group, {}, [](const GroupMember& member) { return member.place.position; });
  const auto same = [](const GroupMember& a, const GroupMember& b) { return a.name == b.name; };
  group.erase(std::unique(group.begin(), group.end(), same), group.end());
  return group;
}

}  // namespace

absl::StatusOr<EntryPage> TopN::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("n", n, kDefaultEntries));
  if (start_rank < 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("start_rank is %d; ranks start at 1", start_rank));
  }
  const Listing listing("TopN", board);
  RUNG_ASSIGN_OR_RETURN(const Ranking::Page start,
                        Ranking::OpenPage(keyspace, board, season, listing, page_token));
  const Ranking& ranking = start.ranking;
  const size_t first =
      page_token.empty() && start_rank > 0 ? ranking.PositionOfRank(start_rank) : start.first;

  EntryPage page{ranking.Entries(first, count, reply_budget), ranking.size(), ranking.season()};
  const size_t end = first + page.entries.size();
  if (end < ranking.size()) page.next_page_token = ranking.TokenAfter(end - 1, listing);
  return page;
}

absl::StatusOr<RankMember::Result> RankMember::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const Ranking ranking, Ranking::Open(keyspace, board, season));
  RUNG_ASSIGN_OR_RETURN(const Ranking::Place place, ranking.Require(board, member));
  const size_t total = ranking.size();
  return Result{.entry = ranking.EntryAt(place, member),
                .total = total,
                .percentile = 100.0 * (total - ranking.CountAhead(place)) / total,
                .season = ranking.season()};
}

absl::StatusOr<EntryPage> Around::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(size_t count, PageSize("n", n, kDefaultEntries));
  RUNG_ASSIGN_OR_RETURN(const Ranking ranking, Ranking::Open(keyspace, board, season));
  RUNG_ASSIGN_OR_RETURN(const Ranking::Place place, ranking.Require(board, member));

  // A window that is too large for a reply narrows from both sides, so the member stays in it.
  for (count = std::min(count, ranking.size());; count /= 2) {
    const size_t above = std::min(place.position, count / 2);
    const size_t first = std::min(place.position - above, ranking.size() - count);
    std::vector<BoardEntry> entries = ranking.Entries(first, count, reply_budget);
    if (entries.size() == count) {
      return EntryPage{std::move(entries), ranking.size(), ranking.season()};
    }
  }
}

absl::StatusOr<EntryPage> RankAmong::Run(Keyspace& keyspace) const {
  // Every page ranks the whole group, so one page may as well hold it all.
  RUNG_ASSIGN_OR_RETURN(const size_t usual_count, PageSize("n", n, kMaxPageEntries));
  const size_t count = std::max<size_t>(usual_count, n);
  RUNG_RETURN_IF_ERROR(CheckCount("members", members.size(), kMaxGroup));
  for (const std::string_view member : members) RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  RUNG_ASSIGN_OR_RETURN(const Set* stored, keyspace.Find<Set>(set));
  if (stored != nullptr) RUNG_RETURN_IF_ERROR(CheckCount("set", stored->size(), kMaxGroup));
  Listing listing("RankAmong", board, set);
  for (const std::string_view member : members) listing.Add(member);
  RUNG_ASSIGN_OR_RETURN(const Ranking::Page start,
                        Ranking::OpenPage(keyspace, board, season, listing, page_token));
  const Ranking& ranking = start.ranking;
  const std::vector<GroupMember> group = LocateGroup(ranking, members, stored);
  keyspace.CountWork(members.size() + (stored == nullptr ? 0 : stored->size()));

  EntryPage page{.total = group.size(), .season = ranking.season()};
  Ranking::Numbering numbering(ranking);
  size_t bytes = 0;
  for (size_t i = 0; i < group.size(); ++i) {
    const auto& [place, name] = group[i];
    const int64_t group_rank = numbering.Next(place.key, i);
    if (place.position < start.first) continue;
    BoardEntry entry = ranking.EntryAt(place, name);
    bytes += ReplySize(entry);
    if (page.entries.size() == count || bytes > reply_budget) {
      page.next_page_token = ranking.TokenAfter(group[i - 1].place.position, listing);
      break;
    }
    entry.group_rank = group_rank;
    page.entries.push_back(std::move(entry));
  }
  return page;
}

}  // namespace rung
