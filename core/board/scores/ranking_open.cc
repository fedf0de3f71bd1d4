// Finding the ranking that a request names: by its key, season and view, or by a page token.
#include <string>

#include "absl/strings/str_format.h"
#include "core/base/bytes.h"
#include "core/base/reason.h"
#include "core/board/scores/ranking.h"
#include "core/sorted_set/sorted_set.h"

namespace rung {
namespace {

// What a page token holds: the entry at one end of its page. An entry of a board is known by its
// key alone, and one of a sorted set by its key and member.
struct Bookmark {
  std::string Encode() const {
    ByteWriter out;
    out.Varint(source.key).Varint(source.season).Byte(backward).Byte(key_words);
    for (int word = 0; word < key_words; ++word) out.Fixed64(key[word]);
    return out.Bytes(member).str();
  }

  static std::optional<Bookmark> Decode(std::string_view bytes) {
    ByteReader in(bytes);
    Bookmark mark{{in.Varint(), in.Varint()}, in.Byte() != 0, in.Byte()};
    if (mark.key_words > SortKey::kMaxWidth) return std::nullopt;
    for (int word = 0; word < mark.key_words; ++word) mark.key[word] = in.Fixed64();
    mark.member = in.Bytes();
    return in.done() ? std::optional(mark) : std::nullopt;
  }

  Ranking::Source source;
  bool backward;
  int key_words;
  SortKey key;
  std::string member;
};

const Ranked& NoEntries() {
  static const Ranked none(1);
  return none;
}

absl::Status LacksView(std::string_view key, View view) {
  return LacksOption(key, view == View::kTeams ? "teams" : "seasons.rolling");
}

}  // namespace

Ranking::Ranking(const Ranked& items, ValueId key_id)
    : items_(&items), columns_(&SortedSetAsBoard().columns), key_id_(key_id) {}

Ranking::Ranking(Board& board, const Season& season, bool with_times)
    : items_(&season.ladder.visible()),
      columns_(&board.settings().columns),
      ladder_(&season.ladder),
      board_(&board),
      season_(&season),
      key_id_(board.id()),
      style_(board.settings().rank_style),
      with_times_(with_times) {}

absl::StatusOr<Ranking> Ranking::Of(Board& board, const Season& season, ReadOptions options) {
  Ranking ranking(board, season, options.with_times);
  if (options.view == View::kMembers) return ranking;
  ranking.view_ = options.view;
  if (options.view == View::kTeams) {
    if (!board.settings().teams) return LacksView(board.name(), options.view);
    ranking.columns_ = &Teams::ColumnsFor(board.settings().columns.score);
    ranking.ladder_ = season.teams() != nullptr ? &season.teams()->ladder() : nullptr;
  } else {
    if (board.settings().rolling() == 0) return LacksView(board.name(), options.view);
    if (&season != &board.current()) {
      return absl::FailedPreconditionError(
          "the rolling window always ends with the current season; leave season empty");
    }
    if (board.window() == nullptr) {
      return ErrorFor(Reason::kBusy, "the rolling window is still being built; retry shortly");
    }
    ranking.ladder_ = &board.window()->ladder();
    if (const Season* last = board.SeasonNumbered(board.window()->spec().last)) {
      ranking.season_ = last;
    }
  }
  ranking.items_ = ranking.ladder_ != nullptr ? &ranking.ladder_->visible() : &NoEntries();
  return ranking;
}

absl::StatusOr<Ranking> Ranking::Open(Keyspace& keyspace, std::string_view key,
                                      std::string_view season, ReadOptions options) {
  Value* value = keyspace.FindAny(key);
  if (value == nullptr) {
    // Standings that are gone must not pass for a season in which nobody played.
    if (!MeansCurrent(season)) return NoSuchBoard(key);
    return Ranking(NoEntries(), kRootId);
  }
  if (value->type() == Board::kType) {
    Board& board = *static_cast<Board*>(value);
    RUNG_ASSIGN_OR_RETURN(const Season* found, board.FindSeason(season));
    return Of(board, *found, options);
  }
  if (value->type() != SortedSet::kType) return WrongType(*value, TypeName(Board::kType));
  RUNG_RETURN_IF_ERROR(CheckNoSeason(key, season));
  if (options.view != View::kMembers) return LacksView(key, options.view);
  return Ranking(static_cast<SortedSet*>(value)->members(), value->id());
}

absl::StatusOr<Ranking> Ranking::Reopen(Keyspace& keyspace, std::string_view key, Source source,
                                        ReadOptions options) {
  RUNG_ASSIGN_OR_RETURN(const Ranking present, Open(keyspace, key, "", options));
  if (present.key_id_ == kRootId) return NoSuchBoard(key);
  if (present.key_id_ != source.key) {
    return absl::NotFoundError(
        absl::StrFormat("\"%s\" has been replaced since the first page; start again", key));
  }
  // Only the latest window is kept, so a listing goes on in that.
  if (present.board_ == nullptr || options.view == View::kRolling) return present;
  const Season* season = present.board_->SeasonNumbered(source.season);
  if (season == nullptr) return absl::NotFoundError("the season of page_token is no longer kept");
  return Of(*present.board_, *season, options);
}

absl::StatusOr<Ranking::Page> Ranking::OpenPage(Keyspace& keyspace, std::string_view key,
                                                std::string_view season, ReadOptions options,
                                                const Listing& listing,
                                                std::string_view page_token) {
  RUNG_ASSIGN_OR_RETURN(Ranking ranking,
                        Open(keyspace, key, page_token.empty() ? season : "", options));
  if (page_token.empty()) return Page{ranking};

  RUNG_ASSIGN_OR_RETURN(const std::string position, listing.PositionOf(page_token));
  const std::optional<Bookmark> mark = Bookmark::Decode(position);
  if (!mark) return ForeignPageToken();
  const Direction direction = mark->backward ? Direction::kBackward : Direction::kForward;
  // A sorted set goes when it is emptied, and is stored over, and the listing carries on.
  if (mark->key_words == 1 && ranking.backwards()) {
    const size_t behind = mark->backward ? ranking.items_->CountThrough(mark->key, mark->member)
                                         : ranking.items_->CountBelow(mark->key, mark->member);
    return Page{ranking, ranking.size() - behind, direction};
  }
  RUNG_ASSIGN_OR_RETURN(ranking, Reopen(keyspace, key, mark->source, options));
  if (mark->key_words != ranking.items_->width()) return ForeignPageToken();
  const size_t edge = mark->backward ? ranking.items_->CountBelow(mark->key)
                                     : ranking.items_->CountThrough(mark->key, mark->key_words);
  return Page{ranking, edge, direction};
}

std::string Ranking::TokenBeyond(size_t position, Direction direction,
                                 const Listing& listing) const {
  const RankedItem item = items_->At(Flip(position));
  Bookmark mark{source(), direction == Direction::kBackward, items_->width(), item.key};
  if (backwards()) mark.member = item.member;
  return listing.TokenFor(mark.Encode());
}

}  // namespace rung
