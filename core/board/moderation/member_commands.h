// One member across boards: its bans, and its entries.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/seasons/season.h"
#include "core/keyspace/command.h"

namespace rung {

// Imposes or lifts a ban, and carries that to the boards a slice at a time. If it is cut short, the
// ban is listed as unfinished until the same command is run again.
struct SetBan {
  struct Result {
    auto reply_fields() const { return std::tie(changed, prefix); }

    bool changed;
    std::string prefix;
    std::optional<std::string> next_board;
  };

  CommandInfo info() const {
    if (!banned) return {"UnbanMember", Role::kOperator, Growth::kNone};
    return {"BanMember", Role::kOperator, next_board ? Growth::kNone : Growth::kGrows};
  }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) {
    if (result.next_board) next_board = result.next_board;
    return result.next_board.has_value();
  }

  std::string_view member;
  std::string_view prefix;
  bool banned = true;
  std::optional<std::string> next_board;  // None in the first slice.
};

// The bans whose own prefix starts with `prefix`, in order of member. It passes over the others a
// slice at a time.
struct ListBans {
  static constexpr CommandInfo kInfo{"ListBans", Role::kRead, Growth::kNone};
  struct Item {
    auto reply_fields() const { return std::tie(member, prefix, unfinished); }

    std::string member;
    std::string prefix;
    bool unfinished;
  };
  struct Result {
    auto reply_fields() const { return std::tie(bans, next_page_token); }

    std::vector<Item> bans;  // So far.
    std::string next_page_token;
    std::optional<std::string> next_member;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) {
    if (result.next_member) progress = result;
    return result.next_member.has_value();
  }

  std::string_view prefix;
  std::string_view member;  // Empty: anyone's.
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
  Result progress;
};

// A member's entry in the current season of each board, hidden or not. It looks through the boards
// a slice at a time until its page is full.
struct GetMember {
  static constexpr CommandInfo kInfo{"GetMember", Role::kRead, Growth::kNone};
  struct Item {
    auto reply_fields() const { return std::tie(board, entry, hidden, total, season); }

    std::string board;
    BoardEntry entry;
    bool hidden;
    size_t total;
    std::optional<SeasonInfo> season;
  };
  struct Result {
    auto reply_fields() const { return std::tie(boards, next_page_token); }

    std::vector<Item> boards;  // Of this slice alone, unless it is the last.
    std::string next_page_token;
    std::optional<std::string> next_board;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result);

  std::string_view member;
  std::string_view prefix;
  int64_t page_size = 0;
  std::string_view page_token;
  ReadOptions options;
  size_t reply_budget = kReplyBudgetBytes;
  // From the earlier slices.
  std::vector<Item> found;
  size_t found_bytes = 0;
  std::optional<std::string> next_board;
};

}  // namespace rung
