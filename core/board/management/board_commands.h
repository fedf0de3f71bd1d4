// Boards as a whole: their settings and their seasons.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <variant>
#include <vector>

#include "core/board/scores/entry.h"
#include "core/board/seasons/season.h"
#include "core/board/settings/settings.h"
#include "core/keyspace/command.h"

namespace rung {

struct BoardSummary {
  auto reply_fields() const { return std::tie(name, settings, total, season); }

  std::string name;
  BoardSettings settings;
  size_t total;  // Visible in the current season.
  std::optional<SeasonInfo> season;
};

struct CreateBoard {
  static constexpr CommandInfo kInfo{"CreateBoard", Role::kWrite, Growth::kGrows,
                                     Auditing::kIfChanged};
  struct Result {
    auto reply_fields() const { return std::tie(board, created); }

    BoardSummary board;
    bool created;
  };

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  BoardSettings settings;
  bool convert = false;  // Whether a sorted set of that name becomes the board.
};

struct GetBoard {
  static constexpr CommandInfo kInfo{"GetBoard", Role::kRead, Growth::kNone};
  using Result = BoardSummary;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
};

// On a large board, dense ranks and a new rolling window take many slices. Nothing changes before
// the last.
struct UpdateBoard {
  static constexpr CommandInfo kInfo{"UpdateBoard", Role::kWrite, Growth::kNone,
                                     Auditing::kIfChanged};
  struct Result : BoardSummary {
    bool finished;
  };

  void ForEachKey(KeyVisitor visit) const;
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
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
  static constexpr CommandInfo kInfo{"ListBoards", Role::kRead, Growth::kNone};
  struct Result {
    auto reply_fields() const { return std::tie(boards, next_page_token); }

    std::vector<BoardSummary> boards;
    std::string next_page_token;
  };

  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view prefix;
  int64_t page_size = 0;
  std::string_view page_token;
  size_t reply_budget = kReplyBudgetBytes;
};

struct DeleteBoard {
  static constexpr CommandInfo kInfo{"DeleteBoard", Role::kWrite, Growth::kNone};
  using Result = std::monostate;

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
};

// A large board's next rolling window takes many slices, and the season ends in the last.
struct CloseSeason {
  // Of one board. Hiding or erasing a member looks in them all, in one step.
  static constexpr size_t kMaxSeasons = 50'000;
  struct Result {
    auto reply_fields() const { return std::tie(closed, current); }

    SeasonInfo closed;
    SeasonInfo current;
    bool finished = true;
  };

  // Its own draft of the window must not get it refused halfway.
  CommandInfo info() const {
    return {"CloseSeason", Role::kWrite, ending.empty() ? Growth::kGrows : Growth::kNone,
            Auditing::kIfChanged};
  }
  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;
  bool Continue(const Result& result) {
    if (!result.finished) ending = result.current.id;
    return !result.finished;
  }

  std::string_view board;
  std::string_view season;
  std::string ending;  // After the first slice: the id, in case the season ends some other way.
};

struct ListSeasons {
  static constexpr CommandInfo kInfo{"ListSeasons", Role::kRead, Growth::kNone};
  struct Item {
    auto reply_fields() const { return std::tie(season, total); }

    SeasonInfo season;
    size_t total;
  };
  struct Result {
    auto reply_fields() const { return std::tie(seasons, next_page_token); }

    std::vector<Item> seasons;
    std::string next_page_token;
  };

  void ForEachKey(KeyVisitor visit) const { visit("board", board); }
  absl::StatusOr<Result> Run(Keyspace& keyspace) const;

  std::string_view board;
  int64_t page_size = 0;
  std::string_view page_token;
};

}  // namespace rung
