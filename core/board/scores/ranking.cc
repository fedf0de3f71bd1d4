// Reading a ranking. Opening one is in ranking_open.cc.
#include "core/board/scores/ranking.h"

#include <utf8cpp/utf8.h>

#include <algorithm>
#include <cassert>
#include <utility>

#include "absl/strings/str_format.h"
#include "core/board/ladder/sequence.h"
#include "core/keyspace/reply_size.h"

namespace rung {

void Ranking::Reveal(std::string_view member) {
  const std::optional<Ladder::Found> found = backwards() ? std::nullopt : ladder_->Find(member);
  if (found && found->hidden) revealed_ = Revealed{{found->key, found->position}, member};
}

uint64_t Ranking::Scan(uint64_t cursor,
                       absl::FunctionRef<bool(BoardEntry, std::string)> visit) const {
  // A tree is a ziplist again only after it has been emptied, so these members are all new.
  if (cursor != 0 && items_->encoding() == Encoding::kZiplist) return 0;
  return items_->Scan(cursor, [&](const RankedItem& item) {
    BoardEntry entry(columns(), item.key, item.member, MetadataOf(item.member), 0);
    if (!backwards()) Finish(entry, item.key);
    std::string sort_key;
    for (int word = 0; word < items_->width(); ++word) {
      const uint64_t best_lowest = backwards() ? ~item.key[word] : item.key[word];
      for (int shift = 56; shift >= 0; shift -= 8)
        sort_key += static_cast<char>(best_lowest >> shift);
    }
    return visit(std::move(entry), std::move(sort_key));
  });
}

std::optional<Ranking::Place> Ranking::Locate(std::string_view member) const {
  if (revealed_ && member == revealed_->member) return *revealed_;
  const std::optional<Placement> found = items_->Locate(member);
  if (!found) return std::nullopt;
  return Place{found->key, Flip(found->rank) + (revealed_ && revealed_->key < found->key)};
}

absl::StatusOr<Ranking::Place> Ranking::Require(std::string_view key,
                                                std::string_view member) const {
  if (const std::optional<Place> place = Locate(member)) return *place;
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  if (key_id_ == kRootId) return NoSuchBoard(key);
  if (view_ == View::kTeams) {
    return absl::NotFoundError(absl::StrFormat("the team has no score on \"%s\"", key));
  }
  if (board_ == nullptr || !board_->IsHidden(member)) return NoSuchEntry(key);
  return absl::NotFoundError(absl::StrFormat("the member is hidden on \"%s\"", key));
}

Ranking::Place Ranking::PlaceFor(const Standing& standing) const {
  const SortKey key = columns().KeyOf(standing);
  return {key, backwards() ? size() - items_->CountBelow(key)
                           : items_->CountThrough(key, columns().tie_words())};
}

size_t Ranking::PositionOfRank(uint64_t rank) const {
  return backwards() ? rank - 1 : ladder_->PositionOfRank(rank);
}

int64_t Ranking::RankAt(const Place& place) const {
  if (backwards() || style_ == RankStyle::kOrdinal) return place.position + 1;
  const bool pushed_down = IsBeatenByRevealed(place.key) &&
                           !(style_ == RankStyle::kDense && ladder_->HasTieWith(revealed_->key));
  return ladder_->RankAt(place.key, place.position) + pushed_down;
}

size_t Ranking::CountAhead(const Place& place) const {
  if (style_ == RankStyle::kOrdinal) return place.position;
  return items_->CountBelow(StandingKey(place.key)) + IsBeatenByRevealed(place.key);
}

size_t Ranking::CountScoresBelow(double score) const {
  const SortKey key{columns().KeyOf({score})[0]};
  if (columns().score == Order::kAscending) return items_->CountBelow(key);
  return size() - items_->CountThrough(key, 1);
}

BoardEntry Ranking::EntryAt(const Place& place, std::string_view member) const {
  BoardEntry entry(columns(), place.key, member, MetadataOf(member), RankAt(place));
  Finish(entry, place.key);
  return entry;
}

std::vector<BoardEntry> Ranking::Entries(size_t first, size_t count, size_t reply_budget) const {
  std::vector<BoardEntry> entries;
  if (first >= size()) return entries;
  count = std::min(count, size() - first);
  entries.reserve(count);

  Numbering numbering(columns(), style_);
  size_t bytes = 0;
  Visit(first, count, [&](const RankedItem& item) {
    const int64_t rank = entries.empty() ? numbering.Start(item.key, RankAt({item.key, first}))
                                         : numbering.Next(item.key, first + entries.size());
    BoardEntry& entry =
        entries.emplace_back(columns(), item.key, item.member, MetadataOf(item.member), rank);
    Finish(entry, item.key);
    bytes += ReplySize(entry);
    if (bytes > reply_budget) entries.pop_back();
    return bytes <= reply_budget;
  });
  return entries;
}

void Ranking::Visit(size_t first, size_t count, ItemVisitor visit) const {
  if (backwards()) return items_->Visit(size() - first - count, count, Direction::kBackward, visit);
  if (!revealed_) return items_->Visit(first, count, Direction::kForward, visit);
  assert(first <= revealed_->position && revealed_->position < first + count);
  const size_t ahead = revealed_->position - first;
  items_->Visit(first, ahead, Direction::kForward, visit);
  visit({revealed_->key, revealed_->member});
  items_->Visit(revealed_->position, count - ahead - 1, Direction::kForward, visit);
}

SortKey Ranking::StandingKey(SortKey key) const {
  key[columns().tie_words()] = 0;
  return key;
}

bool Ranking::IsBeatenByRevealed(const SortKey& key) const {
  return revealed_ && revealed_->key < StandingKey(key);
}

std::string_view Ranking::MetadataOf(std::string_view member) const {
  return backwards() ? std::string_view() : ladder_->MetadataOf(member);
}

void Ranking::Finish(BoardEntry& entry, const SortKey& key) const {
  if (with_times_) entry.update_time = UpdateTimeOf(key[columns().tie_words()]);
  // A sorted set holds any bytes, and one name that is not UTF-8 would spoil the whole reply.
  if (backwards() && !utf8::is_valid(entry.member)) {
    entry.member = utf8::replace_invalid(entry.member);
  }
}

}  // namespace rung
