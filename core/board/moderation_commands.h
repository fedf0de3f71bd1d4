// Removing, hiding and erasing members. All of them reach closed seasons too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/board/entry.h"
#include "core/board/season.h"
#include "core/keyspace/command.h"

namespace rung {

struct RemoveScore {
  static constexpr CommandInfo kInfo{"RemoveScore", Role::kWrite};
  struct Result {
    BoardEntry entry;
    std::optional<SeasonInfo> season;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& result) const {
    return kBoardReplyBytes + result.entry.ReplyBytes();
  }

  std::string_view board;
  std::string_view member;
  std::string_view season;
};

struct SetHidden {
  using Result = bool;  // Whether it is a change.

  CommandInfo info() const {
    if (hidden) return {"HideMember", Role::kWrite, Growth::kGrows};
    return {"UnhideMember", Role::kWrite};
  }
  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  std::string_view member;
  bool hidden = true;
};

struct ListHiddenMembers {
  static constexpr CommandInfo kInfo{"ListHiddenMembers", Role::kRead};
  struct Result {
    std::vector<std::string> members;
    std::string next_page_token;
    size_t bytes = kSmallReplyBytes;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& page) const { return page.bytes; }

  std::string_view board;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

// Erases a member from every board, a short slice at a time.
struct EraseMember {
  static constexpr CommandInfo kInfo{"EraseMember", Role::kAdmin};
  struct Result {
    bool finished = false;
    std::string next_board;
    size_t boards = 0;
    size_t entries = 0;
  };

  void ForEachKey(KeyVisitor /*visit*/) const {}
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) {
    progress = result;
    return !result.finished;
  }

  std::string_view member;
  std::string_view prefix;
  Result progress;
};

}  // namespace rung
