#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/page_token.h"
#include "core/board/ladder/numbering.h"
#include "core/board/scores/entry.h"
#include "core/board/value/board.h"
#include "core/container/ranked.h"
#include "core/keyspace/keyspace.h"

namespace rung {

// What every read sees: the visible entries of one season in one view, best first. A plain sorted
// set looks the same, read backwards, and a missing key looks empty unless a season of it is asked
// for.
//
// A position counts the entries ahead, from 0. A ranking is good until its key changes.
class Ranking {
 public:
  struct Place {
    SortKey key;
    size_t position;
  };
  // What a listing reads, so that its later pages can read the same.
  struct Source {
    ValueId key = kRootId;
    uint64_t season = 0;
  };
  // A ranking, and where a page of it lies.
  struct Page;

  // The members of a season.
  Ranking(Board& board, const Season& season, bool with_times = false);
  // Fails if the board lacks the view.
  static absl::StatusOr<Ranking> Of(Board& board, const Season& season, ReadOptions options);
  static absl::StatusOr<Ranking> Open(Keyspace& keyspace, std::string_view key,
                                      std::string_view season, ReadOptions options = {});
  // Fails with NotFound if the key has been deleted or replaced, or the season dropped.
  static absl::StatusOr<Ranking> Reopen(Keyspace& keyspace, std::string_view key, Source source,
                                        ReadOptions options);
  // Goes on from where `page_token` was given out, or opens `season` if it is empty.
  static absl::StatusOr<Page> OpenPage(Keyspace& keyspace, std::string_view key,
                                       std::string_view season, ReadOptions options,
                                       const Listing& listing, std::string_view page_token);

  // If `member` has a hidden entry, the ranking becomes what it would be with that entry visible.
  // It then serves only size, Locate, Require, CountAhead, EntryAt, and Entries around that member.
  void Reveal(std::string_view member);

  Source source() const { return {key_id_, season_ != nullptr ? season_->number : 0}; }
  const Columns& columns() const { return *columns_; }
  RankStyle style() const { return style_; }
  size_t size() const { return items_->size() + revealed_.has_value(); }
  std::optional<SeasonInfo> season() const {
    return season_ != nullptr ? season_->CopyOfInfo() : std::nullopt;
  }
  // Null unless the key is a board.
  const Season* stored_season() const { return season_; }

  std::optional<Place> Locate(std::string_view member) const;
  // The same, or a NotFound that says why. `key` is the one that was opened.
  absl::StatusOr<Place> Require(std::string_view key, std::string_view member) const;
  // Where a newcomer would stand: behind all who tie with it.
  Place PlaceFor(const Standing& standing) const;
  size_t PositionOfRank(uint64_t rank) const;
  int64_t RankAt(const Place& place) const;
  // How many entries have a better rank.
  size_t CountAhead(const Place& place) const;
  size_t CountScoresBelow(double score) const;
  BoardEntry EntryAt(const Place& place, std::string_view member) const;

  // Up to `count` entries from position `first`; fewer if they would not fit `reply_budget`.
  std::vector<BoardEntry> Entries(size_t first, size_t count, size_t reply_budget) const;
  // The token for the page that follows `position`, or for the one that precedes it.
  std::string TokenBeyond(size_t position, Direction direction, const Listing& listing) const;
  // As Ranked's. Each entry comes without its rank, and with bytes that sort as it does.
  uint64_t Scan(uint64_t cursor, absl::FunctionRef<bool(BoardEntry, std::string)> visit) const;

 private:
  struct Revealed : Place {
    std::string_view member;
  };

  // A sorted set's.
  Ranking(const Ranked& items, ValueId key_id);

  bool backwards() const { return ladder_ == nullptr; }
  // Turns a position into a rank of the container, or such a rank into a position.
  size_t Flip(size_t index) const { return backwards() ? size() - 1 - index : index; }
  SortKey StandingKey(SortKey key) const;
  bool IsBeatenByRevealed(const SortKey& key) const;
  std::string_view MetadataOf(std::string_view member) const;
  void Finish(BoardEntry& entry, const SortKey& key) const;
  void Visit(size_t first, size_t count, ItemVisitor visit) const;

  const Ranked* items_;
  const Columns* columns_;
  const Ladder* ladder_ = nullptr;  // Null for a sorted set, and for a ranking that is not there.
  Board* board_ = nullptr;          // Null unless the key is a board,
  const Season* season_ = nullptr;  // and so is this.
  ValueId key_id_;
  RankStyle style_ = RankStyle::kOrdinal;
  View view_ = View::kMembers;
  bool with_times_ = false;
  std::optional<Revealed> revealed_;
};

struct Ranking::Page {
  Ranking ranking;
  // The page starts at this position, or if it goes backward ends just before it.
  size_t edge = 0;
  Direction direction = Direction::kForward;
};

}  // namespace rung
