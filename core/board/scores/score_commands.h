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
#include "core/queue/tasks/lease_token.h"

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

// The two steps of adding scores all or none, for commands that do something else between them.
//
// The first fails if any score would be refused, or if the reply would not fit `reply_budget`.
// Otherwise it returns how much of that is left, which the second may fill with members passed.
absl::StatusOr<size_t> CheckScores(std::span<const AddScore> scores, size_t reply_budget,
                                   Keyspace& keyspace);
std::vector<AddScore::Result> ApplyScores(std::span<const AddScore> scores, size_t spare_bytes,
                                          Keyspace& keyspace);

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
