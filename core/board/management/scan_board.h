// Reading a whole board while it takes scores.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/seasons/season.h"
#include "core/board/settings/settings.h"
#include "core/keyspace/command.h"

namespace rung {

// Pages through the members in the order of their hashes, which no score changes. So each member
// that is there throughout is listed exactly once, and the server remembers nothing between pages.
struct ScanBoard {
  static constexpr CommandInfo kInfo{"ScanBoard", Role::kRead, Growth::kNone};
  struct Item {
    auto reply_fields() const { return std::tie(entry, sort_key); }

    BoardEntry entry;  // Without its rank.
    std::string sort_key;
  };
  struct Result {
    auto reply_fields() const {
      return std::tie(items, total, season, rank_style, next_page_token);
    }

    std::vector<Item> items;
    size_t total;
    std::optional<SeasonInfo> season;
    RankStyle rank_style;
    std::string next_page_token;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view season;
  int64_t page_size = 0;
  std::string_view page_token;
  ReadOptions options;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
