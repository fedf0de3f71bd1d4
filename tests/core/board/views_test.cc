#include "core/board/management/scan_board.h"
#include "core/sorted_set/commands.h"
#include "tests/core/board/season_fixture.h"

namespace rung {
namespace {

class TeamTest : public BoardTest {
 protected:
  TeamTest() { Create({.mode = ScoreMode::kIncrement, .teams = true}); }

  static AddScore For(std::string_view team, std::string_view member, double score,
                      ScoreMode mode = ScoreMode::kIncrement) {
    return {.board = "b", .member = member, .score = score, .mode = mode, .team = team};
  }
  std::vector<std::string> TeamScores() { return ScoresIn(View::kTeams); }
};

TEST_F(TeamTest, IncrementsStayWithTheTeamTheyNamedAndModerationReachesThem) {
  const auto earn = [&] { Do(AddScores{{For("red", "mia", 10), For("blue", "mia", 5)}}); };
  earn();
  EXPECT_THAT(TeamScores(), ElementsAre("red 10", "blue 5"));
  Do(SetHidden{"b", "mia", true});
  EXPECT_THAT(TeamScores(), IsEmpty());
  Restart();
  Do(SetHidden{"b", "mia", false});
  EXPECT_THAT(TeamScores(), ElementsAre("red 10", "blue 5"));
  Do(RemoveScore{"b", "mia"});
  EXPECT_THAT(TeamScores(), IsEmpty());
  earn();
  DoWhole(EraseMember{"mia"});
  ExpectRefused(GetTeam{"b", "red"}, StatusCode::kNotFound, "the team has no score");
}

TEST_F(TeamTest, ABestOrSetScoreCountsWholeForTheTeamItNamed) {
  Do(For("red", "mia", 10, ScoreMode::kBest));
  Do(For("blue", "mia", 7, ScoreMode::kBest));
  EXPECT_THAT(TeamScores(), ElementsAre("red 10"));
  Do(For("blue", "mia", 12, ScoreMode::kBest));
  EXPECT_THAT(TeamScores(), ElementsAre("blue 12"));
  EXPECT_TRUE(Do(For("red", "mia", 12, ScoreMode::kSet)).changed);
  Do(SortedSetIncrement{"b", "mia", 100});
  EXPECT_THAT(TeamScores(), ElementsAre("red 12"));
}

TEST_F(TeamTest, ATotalIsTheSameWhateverCameAndWent) {
  Do(AddScores{{For("red", "mia", 0.1), For("red", "big", 1e15), For("red", "zoe", 0.2),
                For("blue", "kai", 0.3)}});
  Do(RemoveScore{"b", "big"});
  EXPECT_EQ(Do(GetTeam{"b", "red"}).team.score, 0.3);
  EXPECT_THAT(TeamScores(), ElementsAre("red 0.3", "blue 0.3"));
}

TEST_F(TeamTest, ALargeTeamIsPagedInOrderAndKeepsItsPlaceAmongTies) {
  for (int i = 0; i < 300; ++i) Do(For("red", absl::StrFormat("p%d", i), i % 3));
  Do(For("blue", "mia", 300));
  Do(For("red", "cheat", 1000));
  Do(SetHidden{"b", "cheat", true});
  EXPECT_THAT(TeamScores(), ElementsAre("red 300", "blue 300"));

  std::vector<BoardEntry> all;
  EntryPage page;
  do {
    page = Do(GetTeam{.board = "b", .team = "red", .n = 70, .page_token = page.next_page_token})
               .contributions;
    all.insert(all.end(), page.entries.begin(), page.entries.end());
  } while (!page.next_page_token.empty());
  ASSERT_EQ(all.size(), 300);
  EXPECT_THAT(Scores({all[0], all[100], all[299]}), ElementsAre("p2 2", "p1 1", "p297 0"));
  EXPECT_EQ(all[299].rank, 300);
}

TEST_F(TeamTest, ACorrectionStaysWithTheEntrysOnlyTeam) {
  Do(For("red", "mia", 1000));
  Do(CorrectScore{{"b", "mia", 10}});
  EXPECT_THAT(TeamScores(), ElementsAre("red 10"));
  Do(For("blue", "mia", 5));
  ExpectRefused(CorrectScore{{"b", "mia", 1}}, StatusCode::kInvalidArgument, "name the team");
}

TEST_F(TeamTest, AShareThatCannotBeHeldRefusesEveryScoreWithIt) {
  ExpectRefused(
      AddScores{{For("red", "mia", 0x1p53), For("blue", "mia", -0x1p53), For("red", "mia", 2)}},
      StatusCode::kOutOfRange, "scores[2]");
  for (size_t i = 0; i < kMaxTeamsPerEntry; ++i) Do(For(std::to_string(i), "mia", 1));
  ExpectRefused(For("one more", "mia", 1), StatusCode::kFailedPrecondition, "the limit");
}

TEST_F(BoardTest, AViewOrAGroupThatTheBoardLacksIsRefused) {
  EXPECT_THAT(ScoresIn(View::kTeams), IsEmpty());
  Submit("mia", 1);
  ExpectRefused(TopN{.board = "b", .options = {View::kTeams}}, StatusCode::kFailedPrecondition,
                "no teams");
  ExpectRefused(TopN{.board = "b", .options = {View::kRolling}}, StatusCode::kFailedPrecondition,
                "no seasons.rolling");
  ExpectRefused(AddScore{.board = "b", .member = "mia", .team = "red"},
                StatusCode::kFailedPrecondition, "no teams");
  ExpectRefused(AddScore{.board = "b", .member = "mia", .pool = "eu"},
                StatusCode::kFailedPrecondition, "no league");
}

class WindowTest : public SeasonTest {
 protected:
  static constexpr int kManyMembers = 1500;

  static BoardSettings Rolling(int seasons, ScoreMode mode = ScoreMode::kIncrement) {
    BoardSettings settings = Daily({}, std::max(1, seasons - 1));
    settings.mode = mode;
    settings.seasons->rolling = seasons;
    settings.seasons->close_queue.clear();
    return settings;
  }
  std::vector<std::string> WindowScores() { return ScoresIn(View::kRolling); }
  // The number of members, and the leader.
  static std::string Outline(Keyspace& keyspace) {
    const EntryPage top =
        Execute(TopN{.board = "b", .n = 1, .options = {View::kRolling}}, keyspace).value();
    return absl::StrFormat("%d, %s", top.total, Scores(top.entries).at(0));
  }
  // On two days, in a window of two. The first day has one member more.
  void FillTwoDays() {
    Create(Rolling(2));
    Fill(kManyMembers + 1);
    Advance(days(1));
    Fill(kManyMembers);
  }
};

TEST_F(WindowTest, AScoreCountsForSevenDays) {
  Create(Rolling(7));
  Submit("mia", 10);
  Advance(days(1));
  Submit("mia", 1);
  for (int day = 2; day <= 7; ++day, Advance(days(1))) {
    EXPECT_THAT(WindowScores(), ElementsAre("mia 11")) << day;
  }
  EXPECT_THAT(WindowScores(), ElementsAre("mia 1"));
  Advance(days(1));
  EXPECT_THAT(WindowScores(), IsEmpty());
}

TEST_F(WindowTest, DaysOnWhichTheServerWasDownCountToo) {
  Create(Rolling(7));
  Submit("mia", 10);
  Advance(days(1));
  Submit("mia", 1);
  Advance(days(1));
  Restart(days(5));
  EXPECT_THAT(WindowScores(), ElementsAre("mia 1"));
}

TEST_F(WindowTest, WithoutIncrementsTheBestCountsAndTiesGoToWhoGotThereFirst) {
  Create(Rolling(3, ScoreMode::kBest));
  Submit("zoe", 10);
  Advance(days(1));
  Submit("ana", 10);
  Submit("zoe", 10);
  Submit("mia", 3);
  EXPECT_THAT(WindowScores(), ElementsAre("zoe 10", "ana 10", "mia 3"));
  Do(RemoveScore{"b", "zoe", "previous"});
  Do(SetHidden{"b", "mia", true});
  EXPECT_THAT(WindowScores(), ElementsAre("ana 10", "zoe 10"));
  ExpectRefused(TopN{.board = "b", .season = "previous", .options = {View::kRolling}},
                StatusCode::kFailedPrecondition, "leave season empty");
}

TEST_F(WindowTest, SumsAreDecimalAndNeverInfinite) {
  Create(Rolling(2));
  for (const double score : {0.1, 0.2}) {
    Advance(days(1));
    Submit("mia", score);
    Submit("max", 1e308);
  }
  const EntryPage top = Do(TopN{.board = "b", .options = {View::kRolling}});
  EXPECT_EQ(top.entries[0].score, std::numeric_limits<double>::max());
  EXPECT_EQ(top.entries[1].score, 0.3);
}

TEST_F(WindowTest, ReadsSeeAWholeWindowWhileALargeOneTurnsAndSoDoesAReplica) {
  FillTwoDays();
  Keyspace replica;
  replica.set_passive(true);
  size_t copied = 0;
  keyspace().set_now({keyspace().now().wall + days(1), keyspace().now().steady + days(1)});
  std::vector<std::string> seen;
  while (keyspace().RunTimer()) {
    const std::string& log = keyspace().journal().buffer();
    ASSERT_EQ(replica.Replay(log.substr(std::exchange(copied, log.size()))), absl::OkStatus());
    seen.push_back(Outline(keyspace()));
    EXPECT_EQ(Outline(replica), seen.back());
  }
  EXPECT_GT(std::ranges::count(seen, "1501, p0 3001"), 1);
  seen.erase(std::unique(seen.begin(), seen.end()), seen.end());
  EXPECT_THAT(seen, ElementsAre("1501, p0 3001", "1500, p0 1500"));
  EXPECT_EQ(SeasonIds().size(), 2);
}

TEST_F(WindowTest, ATurnThatIsCutShortGoesOnAfterARestart) {
  FillTwoDays();
  Restart(days(1));
  keyspace().RunTimer();
  Submit("mia", 9000);
  Restart();
  EXPECT_EQ(Outline(keyspace()), "1501, p0 3001");
  Advance({});
  EXPECT_EQ(Outline(keyspace()), "1501, mia 9000");
}

TEST_F(WindowTest, TheNextWindowIsReadyWhenTheCalendarEndsTheSeason) {
  FillTwoDays();
  Advance(days(1) - std::chrono::seconds(30));
  Submit("p1", 2);
  const ScanBoard::Result scan = Do(ScanBoard{.board = "b", .options = {View::kRolling}});
  keyspace().set_now({keyspace().now().wall + minutes(1), keyspace().now().steady + minutes(1)});
  EXPECT_EQ(Outline(keyspace()), "1500, p1 1501");
  EXPECT_THAT(
      Try(ScanBoard{.board = "b", .page_token = scan.next_page_token, .options = {View::kRolling}}),
      Fails(StatusCode::kAborted, "has turned"));
}

TEST_F(WindowTest, ClosingByHandChangesNothingUntilTheNextWindowIsBuilt) {
  FillTwoDays();
  CloseSeason close{"b"};
  int slices = 1;
  for (; close.Continue(Do(close)); ++slices) {
    EXPECT_EQ(Do(GetBoard{"b"}).season->id, "2025-01-02");
    EXPECT_EQ(Outline(keyspace()), "1501, p0 3001");
  }
  EXPECT_GT(slices, 2);
  EXPECT_EQ(Outline(keyspace()), "1500, p0 1500");
}

TEST_F(WindowTest, ALargeBoardGainsAWindowIfMemoryHasRoom) {
  Fill(kManyMembers);
  SetMemoryRoom(1000);
  EXPECT_THAT(Update(Rolling(7)), Fails(StatusCode::kResourceExhausted, "memory"));
  SetMemoryRoom(SIZE_MAX);
  ASSERT_TRUE(Update(Rolling(7)).ok());
  EXPECT_EQ(Outline(keyspace()), "1500, p0 1500");
}

}  // namespace
}  // namespace rung
