// Submitting scores, to boards and to plain sorted sets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/seasons/season.h"
#include "core/board/settings/settings.h"
#include "core/keyspace/command.h"

namespace rung {

struct AddScore {
  static constexpr CommandInfo kInfo{"AddScore", Role::kWrite, Growth::kGrows};
  static constexpr int kMaxPassed = 100;
  static constexpr size_t kMaxPassedBytes = 256 << 10;
  struct Result {
    auto reply_fields() const {
      return std::tie(entry, changed, previous_rank, season, hidden, passed);
    }

    BoardEntry entry;
    bool changed;
    int64_t previous_rank;  // 0 for a new entry.
    std::optional<SeasonInfo> season;
    bool hidden = false;
    std::vector<BoardEntry> passed;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  Hint hint() const { return {board, member, score}; }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  double score = 0;
  std::optional<ScoreMode> mode;  // None: the board's.
  std::span<const int64_t> tiebreakers;
  std::optional<std::string_view> metadata;  // None: the entry keeps what it has.
  std::string_view season;
  std::string_view pool;
  std::string_view team;
  int passed_limit = 0;
};

// The standing that `add` would leave a member with on a board with these settings, or the reason
// to refuse it. With this, a client can check a whole file before it sends any of it.
absl::StatusOr<Standing> PreviewScore(const AddScore& add, const BoardSettings& settings,
                                      const std::optional<Standing>& old);

// All of the scores, or none.
struct AddScores {
  static constexpr CommandInfo kInfo{"AddScores", Role::kWrite, Growth::kGrows};
  using Result = std::vector<AddScore::Result>;

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  // The two steps of Run, for a command that has steps of its own. Check fails if any score would
  // be refused, or if the reply would not fit `budget`. Otherwise it returns how much of that is
  // left, which Apply may fill with the members passed.
  absl::StatusOr<size_t> Check(Keyspace& keyspace, size_t budget) const;
  Result Apply(Keyspace& keyspace, size_t spare_bytes) const;

  std::vector<AddScore> scores;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
