// Correcting, removing, hiding and erasing members. All of them reach closed seasons too.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/moderation/standings_eraser.h"
#include "core/board/scores/entry.h"
#include "core/board/scores/score_commands.h"
#include "core/board/seasons/season.h"
#include "core/history/erase_traces.h"
#include "core/keyspace/command.h"

namespace rung {

// Sets an entry in any kept season. Without a team, an entry that has earned for one stays with it.
struct CorrectScore {
  static constexpr CommandInfo kInfo{"CorrectScore", Role::kOperator, Growth::kGrows};
  using Result = AddScore::Result;

  void ForEachKey(KeyVisitor visit) const { score.ForEachKey(visit); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  std::string_view audited_member() const { return score.member; }

  AddScore score;  // Its mode is ignored.
};

// From a board or a plain sorted set.
struct RemoveScore {
  static constexpr CommandInfo kInfo{"RemoveScore", Role::kWrite, Growth::kNone,
                                     Auditing::kIfChanged};
  struct Result {
    auto reply_fields() const { return std::tie(entry, season); }

    BoardEntry entry;
    std::optional<SeasonInfo> season;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  std::string_view season;
};

struct SetHidden {
  using Result = bool;  // Whether it is a change.

  CommandInfo info() const {
    if (hidden) return {"HideMember", Role::kWrite, Growth::kGrows, Auditing::kIfChanged};
    return {"UnhideMember", Role::kWrite, Growth::kNone, Auditing::kIfChanged};
  }
  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  bool hidden = true;
};

struct ListHiddenMembers {
  static constexpr CommandInfo kInfo{"ListHiddenMembers", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(members, next_page_token); }

    std::vector<std::string> members;
    std::string next_page_token;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

// Erases a member from every board, a short slice of the keys at a time. It also looks in every set
// and sorted set, and either erases it there or says which they are. Then come leagues' close
// tasks, and last the remembered replies, which may have named it until then.
struct EraseMember {
  static constexpr CommandInfo kInfo{"EraseMember", Role::kAdmin, Growth::kNone};
  static constexpr size_t kMaxRemainingKeys = 100;
  struct Result {
    auto reply_fields() const { return std::tie(boards, entries, sets, remaining_keys); }

    size_t boards = 0;
    size_t entries = 0;
    size_t sets = 0;
    std::set<std::string> remaining_keys;  // The first by name.

    bool started = false;
    uint64_t cursor = 0;               // Of the scan of the keys. Zero at its start and at its end.
    std::vector<std::string> scanned;  // Yet to be looked into.
    bool keys_finished = false;
    StandingsEraser tasks;
    ReplyEraser replies;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) {
    progress = result;
    return !result.replies.finished();
  }
  std::string_view audited_member() const { return {}; }

  std::string_view member;
  std::string_view prefix;
  bool include_sets = false;
  Result progress;
};

}  // namespace rung
