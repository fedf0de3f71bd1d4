// Boards as a whole: their settings and their seasons.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/board/entry.h"
#include "core/board/season.h"
#include "core/board/settings.h"
#include "core/keyspace/command.h"

namespace rung {

struct BoardSummary {
  size_t ReplyBytes() const;

  std::string name;
  BoardSettings settings;
  size_t total;  // Visible in the current season.
  std::optional<SeasonInfo> season;
};

struct CreateBoard {
  static constexpr CommandInfo kInfo{"CreateBoard", Role::kWrite, Growth::kGrows};
  struct Result {
    BoardSummary board;
    bool created;
  };

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& result) const { return result.board.ReplyBytes(); }

  std::string_view board;
  BoardSettings settings;
  bool convert = false;  // Whether a sorted set of that name becomes the board.
};

struct GetBoard {
  static constexpr CommandInfo kInfo{"GetBoard", Role::kRead};
  using Result = BoardSummary;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& summary) const { return summary.ReplyBytes(); }

  std::string_view board;
};

// A large board's switch to dense ranks takes many slices, and nothing changes before the last.
struct UpdateBoard {
  static constexpr CommandInfo kInfo{"UpdateBoard", Role::kWrite};
  struct Result : BoardSummary {
    bool finished;
  };

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& summary) const { return summary.ReplyBytes(); }
  bool Continue(const Result& result) {
    is_first_slice = false;
    return !result.finished;
  }

  std::string_view board;
  // Gives the new settings from the present ones.
  std::function<absl::StatusOr<BoardSettings>(const BoardSettings&)> edit;
  std::string_view close_queue;  // The queue that `edit` may name, if any.
  bool is_first_slice = true;
};

struct ListBoards {
  static constexpr CommandInfo kInfo{"ListBoards", Role::kRead};
  struct Result {
    std::vector<BoardSummary> boards;
    std::string next_page_token;
  };

  void ForEachKey(KeyVisitor /*visit*/) const {}
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& page) const;

  std::string_view prefix;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

struct DeleteBoard {
  static constexpr CommandInfo kInfo{"DeleteBoard", Role::kWrite};
  using Result = std::monostate;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
};

struct CloseSeason {
  static constexpr CommandInfo kInfo{"CloseSeason", Role::kWrite, Growth::kGrows};
  // Of one board. Hiding or erasing a member looks in them all, in one step.
  static constexpr size_t kMaxSeasons = 50'000;
  struct Result {
    SeasonInfo closed;
    SeasonInfo current;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& /*result*/) const { return 2 * kBoardReplyBytes; }

  std::string_view board;
  std::string_view season;
};

struct ListSeasons {
  static constexpr CommandInfo kInfo{"ListSeasons", Role::kRead};
  struct Item {
    SeasonInfo season;
    size_t total;
  };
  struct Result {
    std::vector<Item> seasons;
    std::string next_page_token;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  size_t ReplyBytes(const Result& page) const {
    return (page.seasons.size() + 1) * kBoardReplyBytes;
  }

  std::string_view board;
  int64_t page_size = 0;
  std::string_view page_token;
};

}  // namespace rung
