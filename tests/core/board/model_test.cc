#include <chrono>
#include <climits>
#include <random>

#include "tests/core/board/board_fixture.h"
#include "tests/core/board/board_model.h"
#include "tests/core/board/random_commands.h"

namespace rung {
namespace {

struct Where {
  std::string_view board;
  std::string_view season;
  View view = View::kMembers;
};

Lines LinesOf(const EntryPage& page) {
  Lines lines;
  for (const BoardEntry& entry : page.entries) lines.push_back(Line(entry, entry.rank));
  return lines;
}

// The parameter is the seed. Small ziplists make boards cross from one encoding to the other,
// and small slices let commands meet a league that is still being settled.
class BoardModelTest : public BoardTest, public testing::WithParamInterface<int> {
 protected:
  BoardModelTest()
      : BoardTest({.ziplist = {.max_entries = GetParam() % 2 == 0 ? 128U : 3U},
                   .slice_steps = GetParam() % 3 == 0 ? 1024U : 4U}) {
    model_.now = kTestStart.wall;
  }

  template <Command C>
  void RunBoth(const C& command) {
    // These two are refused while a league is being settled, which the model does at once.
    if constexpr (std::is_same_v<C, UpdateBoard> || std::is_same_v<C, DeleteBoard>) Advance({});
    const absl::StatusOr<typename C::Result> result = TryWhole(command);
    const BoardModel before = model_;
    ASSERT_EQ(result.ok(), model_.Apply(command)) << InfoOf(command).name << " " << result.status();
    if constexpr (std::is_same_v<C, AddScore>) {
      if (result.ok()) CheckReply(command, *result, before);
    }
    model_.Settle();
  }

  void CheckReply(const AddScore& add, const AddScore::Result& reply, BoardModel before) {
    const auto line_in = [&](BoardModel& model) -> std::pair<std::string, int64_t> {
      ModelBoard& board = model.boards[std::string(add.board)];
      const ModelSeason& season = *board.Find(add.season);
      const auto found = season.entries.find(add.member);
      if (found == season.entries.end()) return {};
      return {Line(found->second, 0), board.RankAmong(board.Visible(season), found->second)};
    };
    const auto shares_in = [&](BoardModel& model) {
      const auto& entries = model.Find(add.board)->Find(add.season)->entries;
      const auto found = entries.find(add.member);
      return found == entries.end() ? ModelEntry().shares : found->second.shares;
    };
    const auto [old_line, old_rank] = line_in(before);
    const auto [line, rank] = line_in(model_);
    EXPECT_EQ(Line(reply.entry, 0), line);
    EXPECT_EQ(reply.entry.rank, rank);
    EXPECT_EQ(reply.previous_rank, old_rank);
    EXPECT_EQ(reply.changed, line != old_line || shares_in(before) != shares_in(model_));
    CheckPassed(add, reply, before);
    EXPECT_EQ(reply.hidden, model_.Find(add.board)->hidden.contains(add.member));
  }

  void CheckPassed(const AddScore& add, const AddScore::Result& reply, BoardModel& before) {
    ModelBoard& board = *model_.Find(add.board);
    const ModelSeason& season = *board.Find(add.season);
    const auto& old_entries = before.Find(add.board)->Find(add.season)->entries;
    const auto old = old_entries.find(add.member);
    const std::vector<ModelEntry> visible = board.Visible(season);
    Lines passed;
    for (const ModelEntry& other : visible) {
      const bool was_ahead = old == old_entries.end() || board.Precedes(other, old->second);
      if (was_ahead && board.Precedes(season.entries.find(add.member)->second, other) &&
          other.member != add.member && !reply.hidden && std::ssize(passed) < add.passed_limit) {
        passed.push_back(Line(other, board.RankAmong(visible, other)));
      }
    }
    EXPECT_EQ(LinesOf({reply.passed}), passed);
  }

  void CheckBoard(std::string_view name) {
    ModelBoard* board = model_.Find(name);
    ASSERT_EQ(Try(GetBoard{name}).ok(), board != nullptr);
    if (board == nullptr) return;
    EXPECT_TRUE(Do(GetBoard{name}).settings == board->settings);
    EXPECT_THAT(Do(ListHiddenMembers{name}).members, ElementsAreArray(board->marks));
    if (board->settings.rolling() != 0) {
      const ModelBoard window = board->Rolling(model_.now);
      CheckRanking({name, "", View::kRolling}, window, window.seasons[0]);
    }
    if (board->settings.league && random_() % 8 != 0) {
      const size_t age = random_() % std::min<size_t>(2, board->seasons.size());
      return CheckSeason(name, age == 0 ? "" : "previous", *board, board->seasons[age]);
    }
    if (!board->settings.seasons) return CheckSeason(name, "", *board, board->seasons[0]);

    if (board->settings.league) Advance({});
    const ListSeasons::Result listed = Do(ListSeasons{name});
    ASSERT_EQ(listed.seasons.size(), board->seasons.size());
    const size_t age = random_() % board->seasons.size();
    const SeasonInfo& info = listed.seasons[age].season;
    EXPECT_EQ(info.end, board->seasons[age].end);
    EXPECT_EQ(info.state == SeasonState::kClosed, board->seasons[age].closed);
    CheckSeason(name, info.id, *board, board->seasons[age]);
  }

  void CheckSeason(std::string_view name, std::string_view id, ModelBoard& board,
                   ModelSeason& season) {
    if (board.settings.league) CheckCohort(name, id, board, season);
    if (!board.settings.teams || random_() % 2 == 0) return CheckRanking({name, id}, board, season);
    const ModelBoard teams = board.Teams(season);
    CheckRanking({name, id, View::kTeams}, teams, teams.seasons[0]);
    const std::string_view team = OneOf(RandomBoardCommands::kTeams);
    const ModelBoard members = board.Contributions(season, team);
    const absl::StatusOr<GetTeam::Result> real = Try(GetTeam{name, team, id});
    EXPECT_EQ(real.ok() ? LinesOf(real->contributions) : Lines(),
              members.LinesOf(members.seasons[0]));
  }

  void CheckCohort(std::string_view name, std::string_view id, ModelBoard board,
                   ModelSeason& season) {
    const std::string member(OneOf(RandomBoardCommands::kMembers));
    const bool as_member = random_() % 2 == 0;
    if (as_member) board.hidden.erase(member);
    const GetCohort::Result real = Do(GetCohort{name, member, id, as_member});
    ModelCohort* cohort = ModelBoard::CohortOf(season, member);
    EXPECT_EQ(real.tier, cohort != nullptr ? cohort->tier : board.TierOf(member));
    ASSERT_EQ(real.cohort, cohort != nullptr ? cohort - season.cohorts.data() + 1 : 0);
    if (cohort == nullptr) return;
    const std::vector<ModelEntry> standings = board.Standings(season, *cohort);
    ASSERT_EQ(real.entries.size(), standings.size());
    for (size_t i = 0; i < standings.size(); ++i) {
      const BoardEntry& entry = real.entries[i];
      EXPECT_EQ(Line(entry, entry.rank),
                Line(standings[i], board.RankAmong(board.Visible(season), standings[i])));
      EXPECT_EQ(entry.group_rank, board.RankAmong(standings, standings[i]));
      const Zone outcome =
          cohort->outcome.contains(entry.member) ? cohort->outcome[entry.member] : Zone::kStay;
      EXPECT_EQ(entry.zone, season.closed ? outcome : board.ZoneAt(i, standings, cohort->tier));
    }
  }

  void CheckRanking(const Where& where, const ModelBoard& board, const ModelSeason& season) {
    const std::vector<ModelEntry> visible = board.Visible(season);
    const Lines all = board.LinesOf(season);
    const int64_t start_rank = 1 + random_() % 8;
    Lines from_rank;
    for (size_t i = 0; i < all.size(); ++i) {
      if (board.RankAmong(visible, visible[i]) >= start_rank) from_rank.push_back(all[i]);
    }
    CheckPages(where, all);
    EXPECT_EQ(LinesOf(Do(TopN{where.board, 100, "", start_rank, where.season, {where.view}})),
              from_rank);
    if (season.entries.empty()) return;

    const ModelEntry& any =
        std::next(season.entries.begin(), random_() % season.entries.size())->second;
    CheckMember(where, board, season, any);
    CheckGroup(where, board, visible);
    ModelEntry newcomer = any;
    newcomer.arrival = INT_MAX;
    EXPECT_EQ(
        Do(RankOfScore{where.board, any.score, any.tiebreakers, where.season, where.view}).rank,
        board.RankAmong(visible, newcomer));
    const double edges[] = {0, 1};
    std::vector<size_t> counts(3);
    for (const ModelEntry& entry : visible) ++counts[(entry.score >= 0) + (entry.score >= 1)];
    EXPECT_EQ(Do(Histogram{where.board, edges, where.season, where.view}).counts, counts);
  }

  // As the member sees it, which for a visible one is as everyone does.
  void CheckMember(const Where& where, ModelBoard board, const ModelSeason& season,
                   const ModelEntry& entry) {
    RankMember rank{where.board, entry.member, where.season, {where.view}};
    EXPECT_EQ(Try(rank).ok(), board.hidden.erase(entry.member) == 0);
    rank.as_member = true;
    const std::vector<ModelEntry> visible = board.Visible(season);
    const Lines all = board.LinesOf(season);
    const std::string line = Line(entry, board.RankAmong(visible, entry));
    const RankMember::Result ranked = Do(rank);
    EXPECT_EQ(Line(ranked.entry, ranked.entry.rank), line);
    const size_t ahead = std::ranges::count_if(visible, [&](const ModelEntry& other) {
      const bool ordinal = board.settings.rank_style == RankStyle::kOrdinal;
      return ordinal ? board.Precedes(other, entry) : board.Beats(other, entry);
    });
    EXPECT_DOUBLE_EQ(ranked.percentile, 100.0 * (all.size() - ahead) / all.size());

    const Lines window =
        LinesOf(Do(Around{where.board, entry.member, 3, where.season, {where.view}, true}));
    EXPECT_EQ(window.size(), std::min<size_t>(3, all.size()));
    EXPECT_THAT(window, testing::Contains(line));
    EXPECT_TRUE(std::search(all.begin(), all.end(), window.begin(), window.end()) != all.end());
  }

  void CheckGroup(const Where& where, const ModelBoard& board,
                  const std::vector<ModelEntry>& visible) {
    std::vector<ModelEntry> group;
    std::ranges::sample(visible, std::back_inserter(group), 4, random_);
    RankAmong among{.board = where.board,
                    .members = {"a stranger"},
                    .season = where.season,
                    .options = {where.view}};
    for (const ModelEntry& entry : group) among.members.push_back(entry.member);
    std::ranges::shuffle(among.members, random_);

    const EntryPage page = Do(among);
    ASSERT_EQ(page.entries.size(), group.size());
    for (size_t i = 0; i < group.size(); ++i) {
      const BoardEntry& entry = page.entries[i];
      EXPECT_EQ(Line(entry, entry.rank), Line(group[i], board.RankAmong(visible, group[i])));
      EXPECT_EQ(entry.group_rank, board.RankAmong(group, group[i]));
    }
  }

  // To the end, and then back again.
  void CheckPages(const Where& where, const Lines& all) {
    const auto read = [&](std::string_view token) {
      const auto n = static_cast<int64_t>(1 + random_() % 4);
      return Do(TopN{where.board, n, token, 0, where.season, {where.view}});
    };
    Lines lines;
    EntryPage page;
    do {
      page = read(page.next_page_token);
      std::ranges::copy(LinesOf(page), std::back_inserter(lines));
    } while (!page.next_page_token.empty());
    EXPECT_EQ(lines, all);

    for (lines = LinesOf(page); !page.previous_page_token.empty();) {
      page = read(page.previous_page_token);
      std::ranges::copy(LinesOf(page), std::inserter(lines, lines.begin()));
    }
    EXPECT_EQ(lines, all);
  }

  template <typename Choices>
  std::string_view OneOf(const Choices& choices) {
    return choices[random_() % choices.size()];
  }

  void PassTime() {
    const Duration span = std::chrono::seconds(random_() % (random_() % 4 == 0 ? 400'000 : 10));
    if (random_() % 3 == 0) {
      Restart(span);
      Advance({});
    } else {
      Advance(span);
    }
    model_.now += span;
    model_.Settle();
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam())};
  BoardModel model_;
};

TEST_P(BoardModelTest, EveryReadAgreesWithTheModel) {
  RandomBoardCommands commands(random_);
  for (int step = 0; step < 1000 && !HasFailure(); ++step) {
    SCOPED_TRACE(step);
    commands.Next([&](const auto& command) { RunBoth(command); });
    if (random_() % 20 == 0) PassTime();
    if (random_() % 4 == 0) keyspace().RunTimer();
    CheckBoard(RandomBoardCommands::kBoards[random_() % RandomBoardCommands::kBoards.size()]);
  }
  Advance({});
  constexpr std::string_view kQueue = RandomBoardCommands::kCloseQueue;
  std::multiset<std::string> tasks;
  for (const Task& listed : Do(ListTasks{.queue = kQueue, .page_size = 1000}).tasks) {
    const std::string payload(Do(GetTask{kQueue, listed.id}).payload);
    tasks.insert(payload.substr(std::min(payload.find("\"tier\""), payload.size())));
  }
  std::multiset<std::string> expected;
  for (const ModelTask& task : model_.tasks) expected.insert(task.Text());
  EXPECT_EQ(tasks, expected);
  EXPECT_GT(tasks.size(), 0);
}

TEST_P(BoardModelTest, ACheckpointTakenAmidWritesRebuildsTheBoards) {
  for (int round = 0; round < 12; ++round) {
    for (int i = 0; i < 60; ++i) RunRandomBoardCommand(keyspace(), random_);
    const std::string& journal = keyspace().journal().buffer();
    std::string log;
    for (Snapshot snapshot(keyspace()); !snapshot.finished();) {
      snapshot.Next(120, log);
      const size_t copied = journal.size();
      for (int i = 0; i < 3; ++i) RunRandomBoardCommand(keyspace(), random_);
      Advance(std::chrono::minutes(random_() % 200));
      log += journal.substr(copied);
    }
    Keyspace loaded;
    loaded.set_now(keyspace().now());
    ASSERT_EQ(loaded.Replay(log), absl::OkStatus());
    ASSERT_TRUE(RowsOf(loaded) == RowsOf(keyspace()));
    ASSERT_EQ(DerivedBoardState(loaded), DerivedBoardState(keyspace()));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, BoardModelTest, testing::Range(0, 6));

}  // namespace
}  // namespace rung
