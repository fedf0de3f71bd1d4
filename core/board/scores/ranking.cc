#include "core/board/scores/ranking.h"

#include <utf8cpp/utf8.h>

#include <algorithm>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/keyspace/reply_size.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

// What a page token holds: the last entry of its page. An entry of a board is known by its key
// alone, and one of a sorted set by its key and member.
struct Bookmark {
  std::string Encode() const {
    ByteWriter out;
    out.Varint(source.key).Varint(source.season).Byte(key_words);
    for (int word = 0; word < key_words; ++word) out.Fixed64(key[word]);
    return out.Bytes(member).str();
  }

  static std::optional<Bookmark> Decode(std::string_view bytes) {
    ByteReader in(bytes);
    Bookmark mark{.source = {in.Varint(), in.Varint()}, .key_words = in.Byte()};
    if (mark.key_words > SortKey::kMaxWidth) return std::nullopt;
    for (int word = 0; word < mark.key_words; ++word) mark.key[word] = in.Fixed64();
    mark.member = in.Bytes();
    return in.done() ? std::optional(mark) : std::nullopt;
  }

  Ranking::Source source;
  int key_words;
  SortKey key;
  std::string member;
};

// A sorted set holds any bytes, and one name that is not UTF-8 would spoil the whole reply.
void MakeText(std::string& member) {
  if (!utf8::is_valid(member)) member = utf8::replace_invalid(member);
}

const Ranked& NoEntries() {
  static const Ranked none(1);
  return none;
}

}  // namespace

Ranking::Ranking(Board& board, const Season& season)
    : items_(&season.ladder.visible()),
      settings_(&board.settings()),
      key_id_(board.id()),
      board_(&board),
      season_(&season) {}

absl::StatusOr<Ranking> Ranking::Open(Keyspace& keyspace, std::string_view key,
                                      std::string_view season) {
  Value* value = keyspace.FindAny(key);
  if (value == nullptr) {
    // Standings that are gone must not pass for a season in which nobody played.
    if (!MeansCurrent(season)) return NoSuchBoard(key);
    return Ranking(NoEntries(), SortedSetAsBoard());
  }
  if (value->type() == Board::kType) {
    Board& board = *static_cast<Board*>(value);
    RUNG_ASSIGN_OR_RETURN(const Season* found, board.FindSeason(season));
    return Ranking(board, *found);
  }
  if (value->type() != SortedSet::kType) return WrongType(*value, TypeName(Board::kType));
  RUNG_RETURN_IF_ERROR(CheckNoSeason(key, season));
  return Ranking(static_cast<SortedSet*>(value)->members(), SortedSetAsBoard(), value->id());
}

absl::StatusOr<Ranking> Ranking::Reopen(Keyspace& keyspace, std::string_view key, Source source) {
  RUNG_ASSIGN_OR_RETURN(const Ranking present, Open(keyspace, key, ""));
  if (present.items_ == &NoEntries()) return NoSuchBoard(key);
  if (present.key_id_ != source.key) {
    return absl::NotFoundError(
        absl::StrFormat("\"%s\" has been replaced since the first page; start again", key));
  }
  if (present.backwards()) return present;
  const Season* season = present.board_->SeasonNumbered(source.season);
  if (season == nullptr) return absl::NotFoundError("the season of page_token is no longer kept");
  return Ranking(*present.board_, *season);
}

absl::StatusOr<Ranking::Page> Ranking::OpenPage(Keyspace& keyspace, std::string_view key,
                                                std::string_view season, const Listing& listing,
                                                std::string_view page_token) {
  RUNG_ASSIGN_OR_RETURN(Ranking ranking, Open(keyspace, key, page_token.empty() ? season : ""));
  if (page_token.empty()) return Page{ranking};

  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  const std::optional<Bookmark> mark = Bookmark::Decode(position);
  if (!mark) return ForeignPageToken();
  // A sorted set goes when it is emptied, and is stored over, and the listing carries on.
  if (mark->key_words == 1 && ranking.backwards()) {
    return Page{ranking, ranking.size() - ranking.items_->CountBelow(mark->key, mark->member)};
  }
  RUNG_ASSIGN_OR_RETURN(ranking, Reopen(keyspace, key, mark->source));
  if (mark->key_words != ranking.items_->width()) return ForeignPageToken();
  return Page{ranking, ranking.items_->CountThrough(mark->key, mark->key_words)};
}

std::string Ranking::TokenAfter(size_t position, const Listing& listing) const {
  const RankedItem last = items_->At(Flip(position));
  Bookmark mark{source(), items_->width(), last.key};
  if (backwards()) mark.member = last.member;
  return listing.TokenFor(mark.Encode());
}

uint64_t Ranking::Scan(uint64_t cursor,
                       absl::FunctionRef<bool(BoardEntry, std::string)> visit) const {
  // A tree is a ziplist again only after it has been emptied, so these members are all new.
  if (cursor != 0 && items_->encoding() == Encoding::kZiplist) return 0;
  return items_->Scan(cursor, [&](const RankedItem& item) {
    BoardEntry entry(settings_->columns, item.key, item.member, MetadataOf(item.member), 0);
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
  const std::optional<Placement> found = items_->Locate(member);
  if (!found) return std::nullopt;
  return Place{found->key, Flip(found->rank)};
}

absl::StatusOr<Ranking::Place> Ranking::Require(std::string_view key,
                                                std::string_view member) const {
  if (const std::optional<Place> place = Locate(member)) return *place;
  RUNG_RETURN_IF_ERROR(CheckBoardMember(member));
  if (items_ == &NoEntries()) return NoSuchBoard(key);
  if (board_ == nullptr || !board_->IsHidden(member)) return NoSuchEntry(key);
  return absl::NotFoundError(absl::StrFormat("the member is hidden on \"%s\"", key));
}

size_t Ranking::PositionOfRank(uint64_t rank) const {
  return backwards() ? rank - 1 : season_->ladder.PositionOfRank(rank);
}

size_t Ranking::CountAhead(const Place& place) const {
  if (settings_->rank_style == RankStyle::kOrdinal) return place.position;
  return items_->CountBelow(settings_->columns.KeyOf(settings_->columns.StandingOf(place.key)));
}

BoardEntry Ranking::EntryAt(const Place& place, std::string_view member) const {
  BoardEntry entry(settings_->columns, place.key, member, MetadataOf(member), RankAt(place));
  if (backwards()) MakeText(entry.member);
  return entry;
}

std::vector<BoardEntry> Ranking::Entries(size_t first, size_t count, size_t reply_budget) const {
  std::vector<BoardEntry> entries;
  if (first >= size()) return entries;
  count = std::min(count, size() - first);
  entries.reserve(count);

  Numbering numbering(*this);
  size_t bytes = 0;
  const auto take = [&](const RankedItem& item) {
    const int64_t rank = entries.empty() ? numbering.Start(item.key, RankAt({item.key, first}))
                                         : numbering.Next(item.key, first + entries.size());
    BoardEntry& entry = entries.emplace_back(settings_->columns, item.key, item.member,
                                             MetadataOf(item.member), rank);
    if (backwards()) MakeText(entry.member);
    bytes += ReplySize(entry);
    if (bytes > reply_budget) entries.pop_back();
    return bytes <= reply_budget;
  };
  if (backwards()) {
    items_->Visit(size() - first - count, count, Direction::kBackward, take);
  } else {
    items_->Visit(first, count, Direction::kForward, take);
  }
  return entries;
}

int64_t Ranking::RankAt(const Place& place) const {
  return backwards() ? place.position + 1 : season_->ladder.RankAt(place.key, place.position);
}

std::string_view Ranking::MetadataOf(std::string_view member) const {
  return backwards() ? std::string_view() : season_->ladder.MetadataOf(member);
}

int64_t Ranking::Numbering::Start(const SortKey& key, int64_t rank) {
  last_key_ = key;
  return last_rank_ = rank;
}

int64_t Ranking::Numbering::NextShared(const SortKey& key, size_t position) {
  if (last_rank_ == 0) return Start(key, position + 1);
  const auto words = key.words.begin();
  if (std::equal(words, words + settings_.columns.tie_words(), last_key_.words.begin())) {
    return last_rank_;
  }
  return Start(key, settings_.rank_style == RankStyle::kDense ? last_rank_ + 1 : position + 1);
}

}  // namespace rung
