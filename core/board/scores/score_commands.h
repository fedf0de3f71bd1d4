// Submitting scores, to boards and to plain sorted sets.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/scores/season.h"
#include "core/board/scores/settings.h"
#include "core/keyspace/command.h"
#include "core/queue/tasks/lease_token.h"

namespace rung {

struct AddScore {
  static constexpr CommandInfo kInfo{"AddScore", Role::kWrite, Growth::kGrows};
  struct Result {
    auto reply_fields() const { return std::tie(entry, changed, previous_rank, season, hidden); }

    BoardEntry entry;
    bool changed;
    int64_t previous_rank;  // 0 for a new entry.
    std::optional<SeasonInfo> season;
    bool hidden = false;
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
};

// The standing that `add` would leave a member with on a board with these settings, or the reason
// to refuse it. With this, a client can check a whole file before it sends any of it.
absl::StatusOr<Standing> PreviewScore(const AddScore& add, const BoardSettings& settings,
                                      const std::optional<Standing>& old);

// All of the scores, and the end of the task that `ack` is a token for; or nothing.
struct AddScores {
  using Result = std::vector<AddScore::Result>;

  CommandInfo info() const {
    return {"AddScores", Role::kWrite, ack ? Growth::kDrains : Growth::kGrows};
  }
  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::vector<AddScore> scores;
  std::optional<LeaseToken> ack;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
