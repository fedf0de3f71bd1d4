// Reading a ranking. These work on a board, on a plain sorted set, and on a missing key.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/scores/season.h"
#include "core/keyspace/command.h"

namespace rung {

inline constexpr size_t kDefaultEntries = 10;

struct EntryPage {
  auto reply_fields() const { return std::tie(entries, total, season, next_page_token); }

  std::vector<BoardEntry> entries;
  size_t total = 0;
  std::optional<SeasonInfo> season;
  std::string next_page_token;
};

struct TopN {
  static constexpr CommandInfo kInfo{"TopN", Role::kRead, Growth::kNone};
  using Result = EntryPage;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  int64_t n = 0;
  std::string_view page_token;
  int64_t start_rank = 0;
  std::string_view season;
  size_t reply_budget = kReplyBudgetBytes;
};

struct RankMember {
  static constexpr CommandInfo kInfo{"Rank", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(entry, total, percentile, season); }

    BoardEntry entry;
    size_t total;
    double percentile;
    std::optional<SeasonInfo> season;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  Hint hint() const { return {board, member}; }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  std::string_view season;
};

struct Around {
  static constexpr CommandInfo kInfo{"Around", Role::kRead, Growth::kNone};
  using Result = EntryPage;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  int64_t n = 0;
  std::string_view season;
  size_t reply_budget = kReplyBudgetBytes;
};

struct RankAmong {
  static constexpr CommandInfo kInfo{"RankAmong", Role::kRead, Growth::kNone};
  static constexpr size_t kMaxGroup = 10'000;  // For the list, and again for the set.
  using Result = EntryPage;

  void ForEachKey(KeyVisitor visit) const {
    visit("board", board);
    if (!set.empty()) visit("set", set);
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::vector<std::string_view> members;
  std::string_view set;
  std::string_view season;
  int64_t n = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
