#include "core/set/set.h"
#include "tests/core/board/season_fixture.h"

namespace rung {
namespace {

TEST_F(SeasonTest, AScoreAtTheBoundaryIsInTheNewSeasonOnly) {
  Create(Daily());
  Advance(days(1) - Duration(1));
  EXPECT_EQ(Submit("early", 1).season->id, "2025-01-01");
  // The timer has not run yet.
  keyspace().set_now({kTestStart.wall + days(1), keyspace().now().steady});
  EXPECT_EQ(Submit("on time", 1).season->id, "2025-01-02");
  EXPECT_THAT(Top("previous"), ElementsAre("early"));
  EXPECT_THAT(Top(), ElementsAre("on time"));
}

TEST_F(SeasonTest, ASeasonThatEndsDuringDowntimeSchedulesExactlyOneTask) {
  Create(Daily());
  Advance(days(1) - minutes(1));
  Restart(minutes(6));
  Advance({});
  Restart();
  Advance(minutes(1));
  EXPECT_THAT(TakeTasks(), ElementsAre(R"({"board": "b", "season": "2025-01-01"})"));
  EXPECT_EQ(StateOf("previous"), SeasonState::kClosed);
}

TEST_F(SeasonTest, LongDowntimeDoesNotPushOutTheSeasonThatWasPlayed) {
  Create(Daily({}, 1));
  Submit("mia", 1);
  Restart(days(30) + hours(1));
  EXPECT_THAT(SeasonIds(), ElementsAre("2025-01-31", "2025-01-01"));
  EXPECT_THAT(Top("previous"), ElementsAre("mia"));
  EXPECT_EQ(TakeTasks().size(), 1);
}

TEST_F(SeasonTest, ALateScoreCountsOnlyWithinTheGracePeriodWhichTheTaskWaitsFor) {
  Create(Daily(minutes(5)));
  Advance(days(1) + minutes(5) - Duration(1));
  EXPECT_EQ(Do(ScoreIn("2025-01-01", "late")).season->state, SeasonState::kClosing);
  EXPECT_THAT(TakeTasks(), IsEmpty());
  Advance(Duration(1));
  ExpectRefused(ScoreIn("2025-01-01", "too late"), StatusCode::kFailedPrecondition, "no more");
  EXPECT_EQ(TakeTasks().size(), 1);
  EXPECT_THAT(Top("2025-01-01"), ElementsAre("late"));
  EXPECT_THAT(Top(), IsEmpty());
}

TEST_F(SeasonTest, AClockThatStepsBackReopensNothing) {
  Create(Daily());
  Advance(days(1));
  SetNow({kTestStart.wall + hours(23), keyspace().now().steady});
  ExpectRefused(ScoreIn("previous", "mia"), StatusCode::kFailedPrecondition, "no more");
  Advance(hours(2));
  EXPECT_THAT(SeasonIds(), ElementsAre("2025-01-02", "2025-01-01"));
  EXPECT_EQ(TakeTasks().size(), 1);
}

TEST_F(SeasonTest, OnlySoManyClosedSeasonsAreKept) {
  Create(Daily({}, 2));
  Fill(3);
  const std::string token = Do(TopN{"b", 1}).next_page_token;
  Advance(days(1));
  EXPECT_THAT(Names(Do(TopN{"b", 5, token})), ElementsAre("p1", "p2"));
  for (int day = 0; day < 2; ++day) {
    TakeTasks();
    Advance(days(1));
  }
  EXPECT_THAT(SeasonIds(), ElementsAre("2025-01-04", "2025-01-03", "2025-01-02"));
  ExpectRefused(TopN{.board = "b", .season = "2025-01-01"}, StatusCode::kNotFound, "oldest");
  ExpectRefused(TopN{"b", 5, token}, StatusCode::kNotFound, "no longer kept");
  ExpectRefused(ScoreIn("2025-01-01", "mia"), StatusCode::kFailedPrecondition, "oldest");
  EXPECT_EQ(keyspace().census().of(ValueType::kBoard).members, 0);

  const ListSeasons::Result page = Do(ListSeasons{"b", 2});
  EXPECT_EQ(Do(ListSeasons{"b", 2, page.next_page_token}).seasons.at(0).season.id, "2025-01-02");
}

TEST_F(SeasonTest, ManySeasonsCloseAndAreDroppedAFewAtATime) {
  Create({.seasons = SeasonSettings{{}, 1, hours(1)}});
  for (int i = 0; i < 1000; ++i) Do(CloseSeason{"b"});
  keyspace().set_now({kTestStart.wall + hours(1), kTestStart.steady + hours(1)});
  int steps = 0;
  while (keyspace().RunTimer()) ++steps;
  EXPECT_GT(steps, 10);
  EXPECT_THAT(SeasonIds(), ElementsAre("1001", "1000"));
}

TEST_F(SeasonTest, AtTheMemoryLimitAnIdleBoardDoesNotGrow) {
  Create(Daily(hours(1)));
  Submit("mia", 1);
  SetMemoryRoom(0);
  for (int day = 0; day < 8; ++day) Advance(days(1));
  EXPECT_THAT(SeasonIds(), ElementsAre("2025-01-09", "2025-01-01"));
  EXPECT_THAT(Top("2025-01-01"), ElementsAre("mia"));
  EXPECT_EQ(TakeTasks().size(), 1);
}

class WrongClockTest : public SeasonTest {
 protected:
  void StepClock(Duration step) { SetNow({keyspace().now().wall + step, keyspace().now().steady}); }
};

TEST_F(WrongClockTest, SeasonsCloseAgainAfterAClockThatWasAYearFast) {
  Create(Daily(minutes(5)));
  Advance(hours(3));
  Submit("before", 1);
  StepClock(days(365));
  Submit("during", 1);
  StepClock(-days(365));
  Do(ScoreIn("2026-01-01", "after"));
  Advance(hours(21) + minutes(5));
  EXPECT_EQ(TakeTasks().size(), 2);
  EXPECT_THAT(SeasonIds(), ElementsAre("2025-01-02", "2026-01-01", "2025-01-01"));
  EXPECT_THAT(Top("previous"), ElementsAre("during", "after"));
  EXPECT_THAT(Top("2025-01-01"), ElementsAre("before"));
}

TEST_F(WrongClockTest, ABoardThatNobodyReadsRecoversToo) {
  for (const bool restart : {false, true}) {
    Create(Daily());
    StepClock(days(365));
    restart ? Restart(-days(365)) : StepClock(-days(365));
    for (int hour = 0; hour < 48; ++hour) Advance(hours(1));
    EXPECT_GE(TakeTasks().size(), 2);
    Do(DeleteBoard{"b"});
  }
}

TEST_F(WrongClockTest, NoSeasonEndsBeforeItStartsOrWaitsAYearToClose) {
  for (const Duration step : {Duration(days(365)), Duration(std::chrono::seconds(30))}) {
    Create({.seasons = SeasonSettings{.grace = minutes(5), .close_queue = "closes"}});
    StepClock(step);
    Do(CloseSeason{"b"});
    StepClock(-step);
    const SeasonInfo ended = Do(CloseSeason{"b"}).closed;
    EXPECT_LE(ended.start, ended.end);
    Advance(minutes(5));
    EXPECT_EQ(TakeTasks().size(), 2);
    Do(DeleteBoard{"b"});
  }
}

TEST_F(WrongClockTest, AClockThatWasFarBehindForAWhileEndsNoSeason) {
  Create(Daily());
  Advance(hours(3));
  const SeasonInfo season = Submit("mia", 1).season.value();
  StepClock(-days(365));
  Submit("zoe", 1);
  StepClock(days(365));
  EXPECT_EQ(Submit("ana", 1).season, season);
  EXPECT_THAT(Top(), ElementsAre("mia", "zoe", "ana"));
}

TEST_F(SeasonTest, ASeasonOfABoardThatIsGoneIsNotFound) {
  Create(Daily());
  Fill(2);
  const std::string token = Do(TopN{"b", 1}).next_page_token;
  Do(DeleteBoard{"b"});
  ExpectRefused(TopN{.board = "b", .season = "2025-01-01"}, StatusCode::kNotFound, "no board");
  ExpectRefused(RankAmong{.board = "b", .season = "previous"}, StatusCode::kNotFound, "no board");
  ExpectRefused(TopN{"b", 1, token}, StatusCode::kNotFound, "no board");
  EXPECT_THAT(Top("current"), IsEmpty());
}

TEST_F(SeasonTest, ClosingByHandCanBeRepeatedByNamingTheSeason) {
  Create({.seasons = SeasonSettings{.close_queue = "closes"}});
  Submit("mia", 1);
  EXPECT_EQ(Do(CloseSeason{"b", "1"}).current.id, "2");
  EXPECT_EQ(Do(CloseSeason{"b", "1"}).current.id, "2");
  EXPECT_THAT(Top("1"), ElementsAre("mia"));
  EXPECT_EQ(TakeTasks().size(), 1);
}

TEST_F(SeasonTest, ClosingEarlyLeavesTheRestOfThePeriodToAnotherSeason) {
  Create(Daily({}, 1));
  Advance(hours(3));
  Do(CloseSeason{"b"});
  Do(CloseSeason{"b"});
  const SeasonInfo rest = Do(CloseSeason{"b"}).current;
  EXPECT_EQ(rest, (SeasonInfo{"2025-01-01.4", keyspace().now().wall, kTestStart.wall + days(1)}));
}

TEST_F(SeasonTest, TheEntriesOfABoardThatGainsSeasonsAreItsFirst) {
  Submit("mia", 1);
  ExpectRefused(CloseSeason{"b"}, StatusCode::kFailedPrecondition, "no seasons");
  const Calendar weekly = Calendar::Create({.period = Period::kWeekly}).value();
  const SeasonInfo first = Update({.seasons = SeasonSettings{weekly}})->season.value();
  EXPECT_EQ(first.id, "2025-W01");
  EXPECT_EQ(first.start, kTestStart.wall - days(2));
  EXPECT_THAT(Top("2025-W01"), ElementsAre("mia"));

  EXPECT_EQ(Update(Daily())->season->end, kTestStart.wall + days(1));
  EXPECT_THAT(Update({}), Fails(StatusCode::kFailedPrecondition, "cannot be taken away"));
}

}  // namespace
}  // namespace rung
