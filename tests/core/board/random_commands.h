// Random writes to a few boards, covering every option. Some are refused, as they should be.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <string_view>

#include "core/board/management/board_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/scores/score_commands.h"

namespace rung {

class RandomBoardCommands {
 public:
  static constexpr std::array<std::string_view, 3> kBoards = {"board:a", "board:b", "board:c"};
  static constexpr std::string_view kCloseQueue = "board:closes";
  // The last is too long for a ziplist.
  static constexpr std::array<std::string_view, 10> kMembers = {
      "ana", "bo",
      "cy",  "di",
      "eli", "fay",
      "gus", "mia",
      "zoe", "a name that goes on and on, well past the sixty-four bytes that fit"};

  explicit RandomBoardCommands(std::mt19937_64& random) : random_(random) {}

  // Calls `run` with one command, or now and then two.
  template <typename Run>
  void Next(Run run) {
    const size_t roll = Below(100);
    if (roll < 55) return run(Score());
    if (roll < 65) return run(AddScores{.scores = {Score(), Score(), Score()}});
    if (roll < 71) return run(RemoveScore{Board(), Member(), Season()});
    if (roll < 80) return run(SetHidden{Board(), Member(), Below(3) == 0});
    if (roll < 84) return run(CloseSeason{Board(), Season()});
    if (roll < 92) return run(Create(Board()));
    if (roll < 96) return run(Update());
    if (roll < 98) return run(EraseMember{.member = Member(), .prefix = "board:"});
    // Mostly followed by CreateBoard, or else a score would make nearly every board a default one.
    const std::string_view board = Board();
    run(DeleteBoard{board});
    if (Below(4) != 0) run(Create(board));
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }
  template <typename T, size_t N>
  T OneOf(const std::array<T, N>& choices) {
    return choices[Below(N)];
  }

  std::string_view Board() { return OneOf(kBoards); }
  std::string_view Member() { return OneOf(kMembers); }
  std::string_view Season() {
    return Below(4) != 0 ? "" : OneOf<std::string_view, 3>({"current", "previous", "no such"});
  }

  AddScore Score() {
    static constexpr std::array<int64_t, 8> kValues = {0,
                                                       0,
                                                       0,
                                                       1,
                                                       -1,
                                                       1,
                                                       std::numeric_limits<int64_t>::max(),
                                                       std::numeric_limits<int64_t>::min()};
    AddScore add{.board = Board(), .member = Member(), .season = Season()};
    add.score = OneOf<double, 6>({-2, 0, 0.5, 1, 1, 3});
    if (Below(2) == 0) add.mode = static_cast<ScoreMode>(Below(3));
    add.tiebreakers = std::span(kValues).subspan(Below(6), CountTiebreakers(add.board));
    if (Below(4) == 0)
      add.metadata = OneOf<std::string_view, 3>({"", "red", "a replay's long link"});
    return add;
  }

  // Tied to the name, so that most scores fit their board.
  size_t CountTiebreakers(std::string_view board) {
    if (Below(20) == 0) return Below(4);
    return board == kBoards[0] ? 0 : board == kBoards[1] ? 1 : 3;
  }

  BoardSettings Settings(size_t tiebreakers) {
    BoardSettings settings;
    settings.columns.score = static_cast<Order>(Below(2));
    while (tiebreakers-- > 0) settings.columns.tiebreakers.push_back(static_cast<Order>(Below(2)));
    settings.mode = static_cast<ScoreMode>(Below(3));
    settings.rank_style = static_cast<RankStyle>(Below(3));
    if (Below(4) == 0) settings.min_score = -1;
    if (Below(4) == 0) settings.max_score = 4;
    if (Below(3) != 0) settings.seasons = Seasons();
    return settings;
  }

  SeasonSettings Seasons() {
    SeasonSettings seasons{.keep = static_cast<int>(1 + Below(3))};
    seasons.grace = std::chrono::seconds(OneOf<int, 3>({0, 5, 100'000}));
    if (Below(2) == 0) seasons.close_queue = kCloseQueue;
    if (Below(3) != 0) {
      const auto period = static_cast<Period>(Below(3));
      const char* zone = Below(2) == 0 ? "UTC" : "America/New_York";
      seasons.calendar = Calendar::Create({period, "00:01", zone}).value();
    }
    return seasons;
  }

  CreateBoard Create(std::string_view board) { return {board, Settings(CountTiebreakers(board))}; }

  UpdateBoard Update() {
    const auto edit = [next = Settings(0), reorder = Below(10) == 0](const BoardSettings& present) {
      BoardSettings edited = next;
      if (!reorder) edited.columns = present.columns;
      return edited;
    };
    return {Board(), edit, kCloseQueue};
  }

  std::mt19937_64& random_;
};

inline void RunRandomBoardCommand(Keyspace& keyspace, std::mt19937_64& random) {
  RandomBoardCommands(random).Next(
      [&](const auto& command) { Execute(command, keyspace).IgnoreError(); });
}

}  // namespace rung
