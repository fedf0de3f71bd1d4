// Reading a ranking. These work on a board, on a plain sorted set, and on a missing key.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/seasons/season.h"
#include "core/keyspace/command.h"

namespace rung {

inline constexpr size_t kDefaultEntries = 10;

struct EntryPage {
  auto reply_fields() const {
    return std::tie(entries, total, season, next_page_token, previous_page_token);
  }
  bool operator==(const EntryPage&) const = default;

  std::vector<BoardEntry> entries;
  size_t total = 0;
  std::optional<SeasonInfo> season;
  std::string next_page_token;
  std::string previous_page_token;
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
  ReadOptions options;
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
  ReadOptions options;
  bool as_member = false;  // Whether a hidden member sees itself.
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
  ReadOptions options;
  bool as_member = false;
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
  ReadOptions options;
  size_t reply_budget = kReplyBudgetBytes;
};

// Where a newcomer with this score would stand.
struct RankOfScore {
  static constexpr CommandInfo kInfo{"RankOfScore", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(rank, total, percentile, season); }

    int64_t rank;
    size_t total;  // Without the newcomer.
    double percentile;
    std::optional<SeasonInfo> season;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  double score = 0;
  std::span<const int64_t> tiebreakers;
  std::string_view season;
  View view = View::kMembers;
};

struct Histogram {
  static constexpr CommandInfo kInfo{"Histogram", Role::kRead, Growth::kNone};
  static constexpr size_t kMaxEdges = 1000;
  struct Result {
    auto reply_fields() const { return std::tie(counts, total, season); }

    std::vector<size_t> counts;  // Below the first edge, and then from each edge up to the next.
    size_t total;
    std::optional<SeasonInfo> season;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::span<const double> edges;
  std::string_view season;
  View view = View::kMembers;
};

}  // namespace rung
