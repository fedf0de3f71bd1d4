// Random writes to a few boards, covering every option. Some are refused, as they should be.
#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <limits>
#include <random>
#include <span>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "core/board/groups/league_commands.h"
#include "core/board/management/board_commands.h"
#include "core/board/management/template_commands.h"
#include "core/board/moderation/member_commands.h"
#include "core/board/moderation/moderation_commands.h"
#include "core/board/scores/read_commands.h"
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

  static constexpr std::array<std::string_view, 3> kTeams = {"red", "blue", "green"};

  explicit RandomBoardCommands(std::mt19937_64& random) : random_(random) {}

  // Calls `run` with one command, or now and then two.
  template <typename Run>
  void Next(Run run) {
    if (Below(7) == 0) return NextOverBoards(run);
    const size_t roll = Below(100);
    if (roll < 55) return run(Score());
    if (roll < 65) return run(AddScores{.scores = {Score(), Score(), Score()}});
    if (roll < 70) return run(RemoveScore{Board(), Member(), Season()});
    if (roll < 78) return run(SetHidden{Board(), Member(), Below(3) == 0});
    if (roll < 85) return run(CloseSeason{Board(), Season()});
    if (roll < 91) return run(Create(Board()));
    if (roll < 96) return run(Update());
    if (roll < 98) return run(EraseMember{.member = Member(), .prefix = "board:"});
    // Mostly followed by CreateBoard, or else a score would make nearly every board a default one.
    const std::string_view board = Board();
    run(DeleteBoard{board});
    if (Below(4) != 0) run(Create(board));
  }

 private:
  template <typename Run>
  void NextOverBoards(Run run) {
    const size_t roll = Below(20);
    const auto prefix = OneOf<std::string_view, 3>({"board:", "board:a", "board:b"});
    if (roll < 2) return run(SetBan{Member(), prefix, true});
    if (roll < 8) return run(SetBan{Member(), prefix, false});
    if (roll < 13) return run(CorrectScore{Score(Below(2) == 0 ? "previous" : "")});
    if (roll < 16) return run(SetTier{Board(), Member(), static_cast<int>(1 + Below(3))});
    if (roll < 18) return run(DeleteTemplate{prefix});
    if (Below(4) == 0) return run(SetTemplate{.prefix = prefix, .must_exist = true});
    run(SetTemplate{prefix, Create(prefix).settings});
  }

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

  AddScore Score() { return Score(Season()); }
  AddScore Score(std::string_view season) {
    static constexpr std::array<int64_t, 8> kValues = {0,
                                                       0,
                                                       0,
                                                       1,
                                                       -1,
                                                       1,
                                                       std::numeric_limits<int64_t>::max(),
                                                       std::numeric_limits<int64_t>::min()};
    AddScore add{.board = Board(), .member = Member(), .season = season};
    add.score = OneOf<double, 6>({-2, 0, 0.5, 1, 1, 3});
    if (Below(2) == 0) add.mode = static_cast<ScoreMode>(Below(3));
    add.tiebreakers = std::span(kValues).subspan(Below(6), CountTiebreakers(add.board));
    if (Below(4) == 0)
      add.metadata = OneOf<std::string_view, 3>({"", "red", "a replay's long link"});
    if (add.board != kBoards[0] && Below(3) != 0) add.team = OneOf(kTeams);
    if (Below(12) == 0) add.pool = "eu";
    add.passed_limit = static_cast<int>(Below(4));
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
    if (Below(5) != 0) settings.seasons = Seasons();
    if (settings.seasons && Below(2) == 0) {
      settings.league = League();
      settings.seasons->grace = {};
    }
    settings.teams = Below(8) != 0;
    return settings;
  }

  LeagueSettings League() {
    LeagueSettings league{.cohort_size = static_cast<int>(2 + Below(3))};
    league.tiers.assign(Below(4) == 0 ? 2 : 3, {"", 1, 1});
    if (Below(3) == 0) league.min_promotion_score = 1;
    league.max_idle_drop = static_cast<int>(Below(3));
    return league;
  }

  SeasonSettings Seasons() {
    SeasonSettings seasons{.keep = static_cast<int>(1 + Below(3))};
    seasons.grace = std::chrono::seconds(OneOf<int, 3>({0, 5, 100'000}));
    if (Below(3) != 0) seasons.rolling = static_cast<int>(1 + Below(seasons.keep + 1));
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

// Now and then a sliced command is cut short, as by a failover.
inline void RunRandomBoardCommand(Keyspace& keyspace, std::mt19937_64& random) {
  RandomBoardCommands(random).Next([&](auto command) {
    auto result = Execute(command, keyspace);
    if constexpr (requires { command.Continue(*result); }) {
      while (result.ok() && command.Continue(*result) && random() % 16 != 0) {
        result = Execute(command, keyspace);
      }
    }
  });
}

// What those boards derive from their rows, as a replica would show it, in a form to compare.
inline std::string DerivedBoardState(Keyspace& keyspace) {
  const bool passive = keyspace.passive();
  keyspace.set_passive(true);
  std::string text;
  for (const std::string_view board : RandomBoardCommands::kBoards) {
    for (const TopN& top :
         {TopN{.board = board, .options = {View::kRolling}},
          TopN{.board = board, .options = {View::kTeams}},
          TopN{.board = board, .season = "previous", .options = {View::kTeams}}}) {
      for (const BoardEntry& entry : Execute(top, keyspace).value_or(EntryPage()).entries) {
        absl::StrAppend(&text, entry.rank, entry.member, entry.score, entry.metadata, ",");
        for (const int64_t value : entry.tiebreakers) absl::StrAppend(&text, value, ",");
      }
      text += '\n';
    }
    for (const std::string_view member : RandomBoardCommands::kMembers) {
      const absl::StatusOr<GetCohort::Result> seat = Execute(GetCohort{board, member}, keyspace);
      if (!seat.ok()) break;
      absl::StrAppend(&text, seat->tier, "/", seat->cohort, "/", seat->entries.size(), ",");
    }
  }
  keyspace.set_passive(passive);
  return text;
}

}  // namespace rung
