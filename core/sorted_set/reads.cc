// The commands that find members by their place in the order.
#include <algorithm>

#include "core/keys/commands.h"
#include "core/sorted_set/commands.h"

namespace rung {
namespace {

Direction DirectionOf(const SortedSetRange& command) {
  return command.reverse ? Direction::kBackward : Direction::kForward;
}

// As unsigned numbers, a negative `skipped` passes everything and a negative `limit` allows it.
RankSpan Window(RankSpan span, size_t skipped, size_t limit, bool reverse) {
  skipped = std::min(skipped, span.size());
  const size_t size = std::min(limit, span.size() - skipped);
  const size_t begin = reverse ? span.end - skipped - size : span.begin + skipped;
  return {begin, begin + size};
}

RankSpan Resume(const SortedSetRange& command, const MemberBookmark& after, const SortedSet& set) {
  MemberRange range = command.range;
  size_t limit = command.limit;
  // Ranks from the front shift with every change before the bookmark, so they give way to a count.
  if (auto* ranks = std::get_if<ByRank>(&range)) {
    if (ranks->stop >= 0) limit = std::min(limit, ranks->stop - after.first_rank + 1);
    *ranks = {0, std::min<int64_t>(ranks->stop, -1)};
  }
  RankSpan span = RanksOf(range, set, DirectionOf(command));
  const SortKey key = SortedSet::KeyOf(after.score);
  if (command.reverse) {
    span.end = std::clamp(set.members().CountBelow(key, after.member), span.begin, span.end);
  } else {
    span.begin = std::clamp(set.members().CountThrough(key, after.member), span.begin, span.end);
  }
  return Window(span, 0, limit - std::min(limit, after.passed), command.reverse);
}

// The ranks that the command has yet to list.
RankSpan Select(const SortedSetRange& command, const SortedSet& set) {
  if (command.after) return Resume(command, *command.after, set);
  return Window(RanksOf(command.range, set, DirectionOf(command)), command.offset, command.limit,
                command.reverse);
}

MemberPage ListRanks(const SortedSetRange& command, const SortedSet& set, RankSpan span) {
  const size_t passed = command.after ? command.after->passed : 0;
  MemberPage page{.count = passed + span.size()};
  MemberBudget left(command.page_size, command.reply_budget);
  page.members.Reserve(std::min(span.size(), command.page_size));
  ScoredMember last;
  set.Visit(span.begin, span.size(), DirectionOf(command),
            [&](std::string_view member, double score) {
              if (!left.Take(member)) return false;
              page.members.Add(last = {member, score});
              return true;
            });
  if (page.members.size() < span.size()) {
    const size_t rank = command.reverse ? set.size() - span.end : span.begin;
    page.next = {last.score, std::string(last.member), passed + page.members.size(),
                 command.after ? command.after->first_rank : rank};
  }
  return page;
}

void CopyRanks(const SortedSet& from, RankSpan span, SortedSet& to) {
  from.Visit(span.begin, span.size(), Direction::kForward,
             [&](std::string_view member, double score) {
               to.Put(member, score);
               return true;
             });
}

}  // namespace

absl::StatusOr<SortedSetRank::Result> SortedSetRank::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const SortedSet* set, keyspace.Find<SortedSet>(key));
  const std::optional<Placement> found = set ? set->members().Locate(member) : std::nullopt;
  if (!found) return Result();
  return Place{reverse ? set->size() - 1 - found->rank : found->rank,
               SortedSet::ScoreOf(found->key)};
}

absl::StatusOr<size_t> SortedSetCount::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckRange(range));
  RUNG_ASSIGN_OR_RETURN(const SortedSet* set, keyspace.Find<SortedSet>(key));
  return set ? RanksOf(range, *set).size() : 0;
}

absl::StatusOr<MemberPage> SortedSetRange::Run(Keyspace& keyspace) const {
  RUNG_RETURN_IF_ERROR(CheckRange(range));
  RUNG_ASSIGN_OR_RETURN(const SortedSet* set, keyspace.Find<SortedSet>(key));
  const RankSpan span = set ? Select(*this, *set) : RankSpan{};
  if (!destination) return set ? ListRanks(*this, *set, span) : MemberPage{};
  RUNG_RETURN_IF_ERROR(ClearDestination(keyspace, *destination, SortedSet::kType));
  if (span.size() > 0) CopyRanks(*set, span, keyspace.Create<SortedSet>(*destination));
  return MemberPage{.count = span.size()};
}

}  // namespace rung
