#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/base/page_token.h"
#include "core/board/scores/board.h"
#include "core/board/scores/entry.h"
#include "core/container/ranked.h"
#include "core/keyspace/keyspace.h"

namespace rung {

// What every read sees: the visible entries of one season, best first. A plain sorted set looks the
// same, read backwards, and a missing key looks empty unless a season of it is asked for.
//
// A position counts the entries ahead, from 0. It is a view, good until its key changes.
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
  // A ranking, and the position at which a page of it starts.
  struct Page;

  static absl::StatusOr<Ranking> Open(Keyspace& keyspace, std::string_view key,
                                      std::string_view season);
  // Fails with NotFound if the key has been deleted or replaced, or the season dropped.
  static absl::StatusOr<Ranking> Reopen(Keyspace& keyspace, std::string_view key, Source source);
  // Goes on from where `page_token` was given out, or opens `season` if it is empty.
  static absl::StatusOr<Page> OpenPage(Keyspace& keyspace, std::string_view key,
                                       std::string_view season, const Listing& listing,
                                       std::string_view page_token);

  Source source() const { return {key_id_, season_ != nullptr ? season_->number : 0}; }
  RankStyle style() const { return settings_->rank_style; }
  size_t size() const { return items_->size(); }
  std::optional<SeasonInfo> season() const { return season_ ? season_->info : std::nullopt; }

  std::optional<Place> Locate(std::string_view member) const;
  // The same, or a NotFound that says why. `key` is the one that was opened.
  absl::StatusOr<Place> Require(std::string_view key, std::string_view member) const;
  size_t PositionOfRank(uint64_t rank) const;
  // How many entries have a better rank.
  size_t CountAhead(const Place& place) const;
  BoardEntry EntryAt(const Place& place, std::string_view member) const;

  // Up to `count` entries from position `first`; fewer if they would not fit `reply_budget`.
  std::vector<BoardEntry> Entries(size_t first, size_t count, size_t reply_budget) const;
  // The token for the page that follows `position`.
  std::string TokenAfter(size_t position, const Listing& listing) const;
  // As Ranked's. Each entry comes without its rank, and with bytes that sort as it does.
  uint64_t Scan(uint64_t cursor, absl::FunctionRef<bool(BoardEntry, std::string)> visit) const;

  // Numbers a run of entries, given best first, in this ranking's style.
  class Numbering {
   public:
    explicit Numbering(const Ranking& ranking) : settings_(*ranking.settings_) {}

    // For a run that starts partway down: the rank of its first entry.
    int64_t Start(const SortKey& key, int64_t rank);
    int64_t Next(const SortKey& key, size_t position) {
      return settings_.rank_style == RankStyle::kOrdinal ? position + 1 : NextShared(key, position);
    }

   private:
    int64_t NextShared(const SortKey& key, size_t position);

    const BoardSettings& settings_;
    SortKey last_key_;
    int64_t last_rank_ = 0;
  };

 private:
  Ranking(const Ranked& items, const BoardSettings& settings, ValueId key_id = kRootId)
      : items_(&items), settings_(&settings), key_id_(key_id) {}
  Ranking(Board& board, const Season& season);

  bool backwards() const { return season_ == nullptr; }
  // Turns a position into a rank of the container, or such a rank into a position.
  size_t Flip(size_t index) const { return backwards() ? size() - 1 - index : index; }
  int64_t RankAt(const Place& place) const;
  std::string_view MetadataOf(std::string_view member) const;

  const Ranked* items_;
  const BoardSettings* settings_;
  ValueId key_id_;
  Board* board_ = nullptr;          // Null unless the key is a board,
  const Season* season_ = nullptr;  // and so is this.
};

struct Ranking::Page {
  Ranking ranking;
  size_t first = 0;
};

}  // namespace rung
