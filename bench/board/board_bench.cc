// Board commands in process, with a million members of 14 bytes picked uniformly: what each option
// costs in time and in memory.
//
//   bench/run board-options [--benchmark_filter=REGEX] [MEMBERS]
#include <benchmark/benchmark.h>

#include <cstdio>
#include <map>
#include <random>
#include <string>

#include "absl/strings/numbers.h"
#include "core/board/groups/league_commands.h"
#include "core/board/management/board_commands.h"
#include "core/board/scores/read_commands.h"
#include "core/board/scores/score_commands.h"

namespace rung::bench {
namespace {

class FullBoard {
 public:
  FullBoard(const BoardSettings& settings, int players) : settings_(settings), players_(players) {
    Execute(CreateBoard{"board", settings}, keyspace_).value();
    for (int i = 0; i < players; ++i) Run(Score(Player(i)));
  }

  template <Command C>
  void Run(const C& command) {
    benchmark::DoNotOptimize(Execute(command, keyspace_).value());
  }

  std::string_view AnyPlayer() { return Player(random_() % players_); }
  AddScore Score(std::string_view player) {
    // A name without its last digit makes clans of ten.
    return {.board = "board",
            .member = player,
            .score = static_cast<double>(random_() % 1'000'000'000),
            .mode = ScoreMode::kSet,
            .tiebreakers = std::span(tiebreakers_, settings_.columns.tiebreakers.size()),
            .team = settings_.teams ? player.substr(0, player.size() - 1) : ""};
  }
  double BytesPerMember() { return 1.0 * keyspace_.FindAny("board")->bytes() / players_; }

 private:
  std::string_view Player(uint64_t number) {
    for (auto digit = name_.rbegin(); *digit != ':'; ++digit, number /= 10)
      *digit = '0' + number % 10;
    return name_;
  }

  BoardSettings settings_;
  int players_;
  Keyspace keyspace_;
  std::mt19937_64 random_;
  std::string name_ = "player:0000000";
  int64_t tiebreakers_[kMaxTiebreakers] = {};
};

template <typename Next>
void Register(const std::string& name, const BoardSettings& settings, int players, Next next) {
  const auto run = [=](benchmark::State& state) {
    FullBoard board(settings, players);
    state.counters["bytes/member"] = board.BytesPerMember();
    for (auto _ : state) board.Run(next(board));
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->Iterations(players);
}

void RegisterAll(int players) {
  const BoardSettings league{.seasons = SeasonSettings{}, .league = LeagueSettings{.tiers = {{}}}};
  Register("league/GetCohort", league, players, [](FullBoard& b) {
    return GetCohort{"board", b.AnyPlayer()};
  });
  const std::map<std::string, BoardSettings> boards = {
      {"default", {}},
      {"seasons", {.seasons = SeasonSettings{}}},
      {"league", league},
      {"teams", {.teams = true}},
      {"window", {.mode = ScoreMode::kIncrement, .seasons = SeasonSettings{.rolling = 7}}},
      {"tiebreaker", {.columns = {.tiebreakers = {Order::kAscending}}}},
      {"competition", {.rank_style = RankStyle::kCompetition}},
      {"dense", {.rank_style = RankStyle::kDense}}};
  for (const auto& [name, settings] : boards) {
    Register(name + "/AddScore", settings, players,
             [](FullBoard& b) { return b.Score(b.AnyPlayer()); });
    Register(name + "/Rank", settings, players, [](FullBoard& b) {
      return RankMember{"board", b.AnyPlayer()};
    });
    Register(name + "/Top10", settings, players, [](FullBoard& /*b*/) { return TopN{"board"}; });
  }
}

}  // namespace
}  // namespace rung::bench

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  int players = 1'000'000;
  if (argc > 2 || (argc == 2 && !absl::SimpleAtoi(argv[1], &players)) || players < 1) {
    std::fputs("usage: board_bench [--benchmark_filter=REGEX] [MEMBERS]\n", stderr);
    return 2;
  }
  rung::bench::RegisterAll(players);
  benchmark::RunSpecifiedBenchmarks();
}
