#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "core/board/scores/read_commands.h"
#include "core/keyspace/command.h"

namespace rung {

// A team's entry among the teams, and a page of what its visible members earned for it.
struct GetTeam {
  static constexpr CommandInfo kInfo{"GetTeam", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(team, contributions); }

    BoardEntry team;
    EntryPage contributions;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view team;
  std::string_view season;
  int64_t n = 0;
  std::string_view page_token;
  bool with_times = false;
  size_t reply_budget = kReplyBudgetBytes;
};

}  // namespace rung
