// The commands that find members by their place in the order.
#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/page_token.h"
#include "core/keys/commands.h"
#include "core/sorted_set/commands.h"

namespace rung {
namespace {

// Where a page of a range ended. It names a member and not a rank, so the next page is right
// whatever has been added or removed before it.
struct RangeBookmark {
  std::string Encode() const {
    ByteWriter out;
    out.Varint(generation).Varint(passed).Varint(first_rank);
    for (const uint64_t word : last.key.words) out.Varint(word);
    return out.Raw(last.member).str();
  }

  // The result points into `position`.
  static absl::StatusOr<RangeBookmark> Decode(std::string_view position) {
    ByteReader in(position);
    RangeBookmark mark{in.Varint(), in.Varint(), in.Varint()};
    for (uint64_t& word : mark.last.key.words) word = in.Varint();
    mark.last.member = in.Rest();
    if (!in.ok()) return ForeignPageToken();
    return mark;
  }

  uint64_t generation = 0;
  size_t passed = 0;      // Members on this page and the ones before.
  size_t first_rank = 0;  // Where the range began, counted in its direction.
  RankedItem last;
};

void AddBounds(const ByRank& range, Listing& listing) {
  listing.Add(range.start);
  listing.Add(range.stop);
}

void AddBounds(const ByScore& range, Listing& listing) {
  for (const ByScore::Bound& bound : {range.min, range.max}) {
    listing.Add(ScoreToWord(bound.score));
    listing.Add(bound.exclusive);
  }
}

void AddBounds(const ByMember& range, Listing& listing) {
  for (const ByMember::Bound& bound : {range.min, range.max}) {
    listing.Add(bound.kind);
    listing.Add(bound.member);
  }
}

Listing ListingOf(const SortedSetRange& command) {
  Listing listing("SortedSetRange", command.key, command.reverse, command.offset, command.limit,
                  command.range.index());
  std::visit([&](const auto& by) { AddBounds(by, listing); }, command.range);
  return listing;
}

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

RankSpan RanksAfter(const RangeBookmark& after, const SortedSetRange& command,
                    const SortedScores& set) {
  MemberRange range = command.range;
  size_t limit = command.limit;
  // Ranks from the front shift with every change before the bookmark, so they give way to a count.
  if (auto* ranks = std::get_if<ByRank>(&range)) {
    if (ranks->stop >= 0) limit = std::min(limit, ranks->stop - after.first_rank + 1);
    *ranks = {0, std::min<int64_t>(ranks->stop, -1)};
  }
  RankSpan span = RanksOf(range, set, DirectionOf(command));
  const size_t edge = set.CountBelow(after.last, /*or_equal=*/!command.reverse);
  (command.reverse ? span.end : span.begin) = std::clamp(edge, span.begin, span.end);
  return Window(span, 0, limit - std::min(limit, after.passed), command.reverse);
}

// The ranks that the command has yet to list.
absl::StatusOr<RankSpan> RanksLeft(const SortedSetRange& command, const SortedScores& set,
                                   const std::optional<RangeBookmark>& after) {
  if (!after) {
    return Window(RanksOf(command.range, set, DirectionOf(command)), command.offset, command.limit,
                  command.reverse);
  }
  if (after->generation == set.layout().generation) return RanksAfter(*after, command, set);
  return absl::InvalidArgumentError(
      absl::StrFormat("page_token is from before \"%s\" began a season or changed its type; start "
                      "the listing again",
                      command.key));
}

absl::StatusOr<MemberPage> ListRanks(const SortedSetRange& command, const SortedScores& set,
                                     RankSpan span, const std::optional<RangeBookmark>& after,
                                     Keyspace& keyspace) {
  MemberCollector listed(keyspace, std::min(span.size(), command.page_size), command.reply_budget);
  std::string_view last;
  set.Visit(span.begin, span.size(), DirectionOf(command),
            [&](std::string_view member, double score) {
              if (!listed.Add({member, score})) return false;
              last = member;
              return true;
            });
  const size_t passed = after ? after->passed : 0;
  MemberPage page{.count = passed + span.size()};
  RUNG_ASSIGN_OR_RETURN(page.members, listed.Finish());
  if (page.members.size() == span.size()) return page;

  const SortedScores::Layout stored = set.layout();
  const size_t rank = command.reverse ? set.member_count() - span.end : span.begin;
  const RangeBookmark next{stored.generation,
                           passed + page.members.size(),
                           after ? after->first_rank : rank,
                           {stored.items.Find(last).value(), last}};
  page.next_page_token = ListingOf(command).TokenFor(next.Encode());
  return page;
}

// `from` may be null if the span is empty.
absl::Status StoreRanks(const SortedScores* from, RankSpan span, std::string_view key,
                        Keyspace& keyspace) {
  if (span.size() == 0) return ClearDestination(keyspace, key, SortedSet::kType);
  keyspace.CountWork(span.size());
  size_t bytes = 0;
  from->Visit(span.begin, span.size(), Direction::kForward,
              [&](std::string_view member, double /*score*/) {
                bytes += BytesToStore(member);
                return true;
              });
  RUNG_RETURN_IF_ERROR(CheckMemoryForResult(keyspace, bytes));
  RUNG_RETURN_IF_ERROR(ClearDestination(keyspace, key, SortedSet::kType));
  SortedSet& to = keyspace.Create<SortedSet>(key);
  from->Visit(span.begin, span.size(), Direction::kForward,
              [&](std::string_view member, double score) {
                to.Put(member, score);
                return true;
              });
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<SortedSetRank::Result> SortedSetRank::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const SortedScores* set, FindSortedScores(keyspace, key));
  Result place = set ? set->Locate(member) : std::nullopt;
  if (place && reverse) place->rank = set->member_count() - 1 - place->rank;
  return place;
}

absl::StatusOr<size_t> SortedSetCount::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const SortedScores* set, FindForRange(keyspace, key, range));
  return set ? RanksOf(range, *set).size() : 0;
}

absl::StatusOr<MemberPage> SortedSetRange::Run(Keyspace& keyspace) const {
  RUNG_ASSIGN_OR_RETURN(const SortedScores* set, FindForRange(keyspace, key, range));
  std::string position;
  std::optional<RangeBookmark> after;
  if (!page_token.empty()) {
    RUNG_ASSIGN_OR_RETURN(position, ListingOf(*this).PositionOf(page_token));
    RUNG_ASSIGN_OR_RETURN(after, RangeBookmark::Decode(position));
  }
  RUNG_ASSIGN_OR_RETURN(const RankSpan span, set ? RanksLeft(*this, *set, after) : RankSpan{});
  if (!destination) return set ? ListRanks(*this, *set, span, after, keyspace) : MemberPage{};
  RUNG_RETURN_IF_ERROR(StoreRanks(set, span, *destination, keyspace));
  return MemberPage{.count = span.size()};
}

}  // namespace rung
