#include "core/board/scores/read_commands.h"

#include <algorithm>
#include <cmath>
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

// A page that is too large for a reply loses its first entries, so that it still reaches `end`.
std::vector<BoardEntry> EntriesBefore(const Ranking& ranking, size_t end, size_t count,
                                      size_t reply_budget) {
  for (count = std::min(count, end);; count /= 2) {
    std::vector<BoardEntry> entries = ranking.Entries(end - count, count, reply_budget);
    if (entries.size() == count) return entries;
  }
}

// The share of `total` entries that are ranked at or below one with `ahead` above it.
double Percentile(size_t ahead, size_t total) { return 100.0 * (total - ahead) / total; }

}  // namespace

absl::StatusOr<EntryPage> TopN::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const size_t count, PageSize("n", n, kDefaultEntries));
  if (start_rank < 0) {
    return absl::InvalidArgumentError(
        absl::StrFormat("start_rank is %d; ranks start at 1", start_rank));
  }
  const Listing listing("TopN", board, static_cast<uint64_t>(options.view));
  RUNG_ASSIGN_OR_RETURN(const Ranking::Page start,
                        Ranking::OpenPage(keyspace, board, season, options, listing, page_token));
  const Ranking& ranking = start.ranking;
  size_t first =
      page_token.empty() && start_rank > 0 ? ranking.PositionOfRank(start_rank) : start.edge;

  EntryPage page{.total = ranking.size(), .season = ranking.season()};
  if (start.direction == Direction::kBackward && start.edge > 0) {
    page.entries = EntriesBefore(ranking, start.edge, count, reply_budget);
    first -= page.entries.size();
  } else {
    page.entries = ranking.Entries(first, count, reply_budget);
  }
  const size_t end = first + page.entries.size();
  if (end < ranking.size()) {
    page.next_page_token = ranking.TokenBeyond(end - 1, Direction::kForward, listing);
  }
  if (first > 0 && !page.entries.empty()) {
    page.previous_page_token = ranking.TokenBeyond(first, Direction::kBackward, listing);
  }
  return page;
}

absl::StatusOr<RankMember::Result> RankMember::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(Ranking ranking, Ranking::Open(keyspace, board, season, options));
  if (as_member) ranking.Reveal(member);
  RUNG_ASSIGN_OR_RETURN(const Ranking::Place place, ranking.Require(board, member));
  const size_t total = ranking.size();
  return Result{.entry = ranking.EntryAt(place, member),
                .total = total,
                .percentile = Percentile(ranking.CountAhead(place), total),
                .season = ranking.season()};
}

absl::StatusOr<EntryPage> Around::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(size_t count, PageSize("n", n, kDefaultEntries));
  RUNG_ASSIGN_OR_RETURN(Ranking ranking, Ranking::Open(keyspace, board, season, options));
  if (as_member) ranking.Reveal(member);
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
  Listing listing("RankAmong", board, set, static_cast<uint64_t>(options.view));
  for (const std::string_view member : members) listing.Add(member);
  RUNG_ASSIGN_OR_RETURN(const Ranking::Page start,
                        Ranking::OpenPage(keyspace, board, season, options, listing, page_token));
  const Ranking& ranking = start.ranking;
  const std::vector<GroupMember> group = LocateGroup(ranking, members, stored);
  keyspace.CountWork(members.size() + (stored == nullptr ? 0 : stored->size()));

  EntryPage page{.total = group.size(), .season = ranking.season()};
  Numbering numbering(ranking.columns(), ranking.style());
  size_t bytes = 0;
  for (size_t i = 0; i < group.size(); ++i) {
    const auto& [place, name] = group[i];
    const int64_t group_rank = numbering.Next(place.key, i);
    if (place.position < start.edge) continue;
    BoardEntry entry = ranking.EntryAt(place, name);
    bytes += ReplySize(entry);
    if (page.entries.size() == count || bytes > reply_budget) {
      page.next_page_token =
          ranking.TokenBeyond(group[i - 1].place.position, Direction::kForward, listing);
      break;
    }
    entry.group_rank = group_rank;
    page.entries.push_back(std::move(entry));
  }
  return page;
}

absl::StatusOr<RankOfScore::Result> RankOfScore::Run(Keyspace& keyspace) const {
  if (std::isnan(score)) return absl::InvalidArgumentError("score is NaN; give a number");
  RUNG_RETURN_IF_ERROR(CheckCount("tiebreakers", tiebreakers.size(), kMaxTiebreakers));
  RUNG_ASSIGN_OR_RETURN(const Ranking ranking, Ranking::Open(keyspace, board, season, {view}));
  const size_t wanted = ranking.columns().tiebreakers.size();
  if (ranking.source().key != kRootId && tiebreakers.size() != wanted) {
    return absl::InvalidArgumentError(
        absl::StrFormat("tiebreakers: the score has %d, but this ranking of \"%s\" takes %d",
                        tiebreakers.size(), board, wanted));
  }
  Standing standing{score};
  std::ranges::copy(tiebreakers, standing.tiebreakers.begin());
  const Ranking::Place place = ranking.PlaceFor(standing);
  return Result{ranking.RankAt(place), ranking.size(),
                Percentile(ranking.CountAhead(place), ranking.size() + 1), ranking.season()};
}

absl::StatusOr<Histogram::Result> Histogram::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckCount("edges", edges.size(), kMaxEdges));
  for (size_t i = 0; i < edges.size(); ++i) {
    if (!std::isnan(edges[i]) && (i == 0 || edges[i - 1] < edges[i])) continue;
    return absl::InvalidArgumentError(absl::StrFormat(
        "edges[%d] is %g; each edge must be a number, and above the one before", i, edges[i]));
  }
  RUNG_ASSIGN_OR_RETURN(const Ranking ranking, Ranking::Open(keyspace, board, season, {view}));
  keyspace.CountWork(edges.size());
  Result result{.total = ranking.size(), .season = ranking.season()};
  size_t counted = 0;
  for (const double edge : edges) {
    const size_t below = ranking.CountScoresBelow(edge);
    result.counts.push_back(below - std::exchange(counted, below));
  }
  result.counts.push_back(ranking.size() - counted);
  return result;
}

}  // namespace rung
