#include <chrono>

#include "core/set/set.h"
#include "tests/core/board/board_fixture.h"

namespace rung {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

// The clock starts at midnight on Wednesday 2025-01-01.
class SeasonTest : public BoardTest {
 protected:
  static BoardSettings Daily(Duration grace = {}, int keep = 10) {
    return {.seasons = SeasonSettings{Calendar::Create({}).value(), keep, grace, "closes"}};
  }
  static AddScore ScoreIn(std::string_view season, std::string_view member) {
    return {.board = "b", .member = member, .score = 1, .season = season};
  }

  std::vector<std::string> SeasonIds() {
    std::vector<std::string> ids;
    for (const auto& item : Do(ListSeasons{"b"}).seasons) ids.push_back(item.season.id);
    return ids;
  }
  SeasonState StateOf(std::string_view season) {
    return Do(TopN{.board = "b", .season = season}).season.value().state;
  }
  std::vector<std::string> TakeTasks() {
    std::vector<std::string> payloads;
    for (const Delivery& delivery : Do(PopDue{.queues = {"closes"}, .max_tasks = 100})) {
      payloads.emplace_back(delivery.task.payload);
      Do(AckTasks{{{Token::Parse("token", delivery.token).value()}}});
    }
    return payloads;
  }
};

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
  for (int day = 0; day < 2; ++day) Advance(days(1));
  EXPECT_THAT(SeasonIds(), ElementsAre("2025-01-04", "2025-01-03", "2025-01-02"));
  ExpectRefused(TopN{.board = "b", .season = "2025-01-01"}, StatusCode::kNotFound, "oldest");
  ExpectRefused(TopN{"b", 5, token}, StatusCode::kNotFound, "no longer kept");
  ExpectRefused(ScoreIn("2025-01-01", "mia"), StatusCode::kFailedPrecondition, "oldest");
  EXPECT_EQ(keyspace().census().of(ValueType::kBoard).members, 0);

  const ListSeasons::Result page = Do(ListSeasons{"b", 2});
  EXPECT_EQ(Do(ListSeasons{"b", 2, page.next_page_token}).seasons.at(0).season.id, "2025-01-02");
}

TEST_F(SeasonTest, SeasonsThatCloseTogetherAreAllKeptUntilTheNextClose) {
  Create({.seasons = SeasonSettings{{}, 1, hours(1), "closes"}});
  Submit("mia", 1);
  Do(CloseSeason{"b"});
  Do(CloseSeason{"b"});
  Restart(hours(2));
  ASSERT_TRUE(Update({.seasons = SeasonSettings{{}, 1, {}, "closes"}}).ok());
  EXPECT_EQ(TakeTasks().size(), 2);
  EXPECT_THAT(Top("1"), ElementsAre("mia"));
  Do(CloseSeason{"b"});
  EXPECT_THAT(SeasonIds(), ElementsAre("4", "3"));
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

TEST_F(SeasonTest, TheTaskWaitsWhileItsQueuesNameIsTaken) {
  Create(Daily());
  keyspace().Create<Set>("closes").Insert("in the way");
  keyspace().Settle();
  Advance(days(1));
  EXPECT_EQ(StateOf("previous"), SeasonState::kClosing);
  ExpectRefused(ScoreIn("previous", "mia"), StatusCode::kFailedPrecondition, "no more");

  keyspace().Drop(*keyspace().FindAny("closes"));
  keyspace().Settle();
  Advance(minutes(1));
  EXPECT_EQ(TakeTasks().size(), 1);
}

TEST_F(SeasonTest, ABoardRenamedToItsOwnQueueWaitsToo) {
  Create(Daily());
  keyspace().Rename(*keyspace().FindAny("b"), "closes");
  keyspace().Settle();
  Advance(days(1));
  EXPECT_EQ(Do(TopN{.board = "closes", .season = "previous"}).season->state, SeasonState::kClosing);
}

TEST_F(SeasonTest, TheTasksPayloadIsJsonWhateverTheBoardIsCalled) {
  Do(CreateBoard{"a \"b\"\\\né", Daily()});
  Advance(days(1));
  EXPECT_THAT(TakeTasks(),
              ElementsAre(R"({"board": "a \u0022b\u0022\u005c\u000aé", "season": "2025-01-01"})"));
}

}  // namespace
}  // namespace rung
