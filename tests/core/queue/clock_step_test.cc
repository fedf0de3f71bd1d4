// A wall clock that is a year fast for a while, and is then put right.
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

class ClockStepTest : public QueueTest {
 protected:
  static constexpr Duration kYear = std::chrono::days(365);
};

TEST_F(ClockStepTest, ASeriesRunsAgainWithinOnePeriodWithNoCallToPromptIt) {
  for (const Repeat& repeat : {Repeat(24h), DailyAt("00:00")}) {
    Declare(repeat, "", OnConflict::kReject, 0s);
    const WallTime start = wall();
    Ack(Pop());
    Advance(1h);
    StepWallClock(kYear);
    Ack(Pop());
    StepWallClock(-kYear);
    Advance(23h);
    EXPECT_EQ(keyspace().NextDeadlines(), Deadlines()) << "the run is due, so it needs no timer";
    Ack(Pop());
    EXPECT_EQ(Get("reset").due, start + 48h);
    Do(CancelTask{"q", "reset"});
  }
}

TEST_F(ClockStepTest, ASeriesRecoversFromABootWithTheWrongTime) {
  Declare(DailyAt("04:00"));
  Restart(kYear);
  Ack(Pop());
  Restart(-kYear);
  EXPECT_EQ(NextRun(), 4h);
}

TEST_F(ClockStepTest, ARunThatIsUnderWayKeepsItsToken) {
  Declare(DailyAt("04:00"));
  StepWallClock(kYear);
  const Delivery& run = Pop();
  StepWallClock(-kYear);
  EXPECT_EQ(Ack(run), AckOutcome::kDone);
  EXPECT_EQ(NextRun(), 4h);
}

TEST_F(ClockStepTest, ARunThatFailedMeanwhileIsRetried) {
  Declare(DailyAt("04:00"));
  StepWallClock(kYear);
  Nack(Pop());
  StepWallClock(-kYear);
  Ack(Pop());
  EXPECT_EQ(NextRun(), 4h);
}

TEST_F(ClockStepTest, IdsThatFinishedMeanwhileAreFreedAfterTheirWindow) {
  Configure({.dedupe_window = 1min});
  for (int i = 0; i < 1'000; ++i) Add(std::to_string(i));
  StepWallClock(kYear);
  for (const Delivery& delivery : Do(PopDue{{"q"}, 1'000})) Ack(delivery);
  StepWallClock(-kYear);
  Advance(59s);
  EXPECT_EQ(Summary().done, 1'000);
  Advance(1s);
  EXPECT_EQ(keyspace().census().of(ValueType::kQueue).members, 0);
}

TEST_F(ClockStepTest, TasksThatWereDueAtOnceStayDueAndInOrder) {
  StepWallClock(kYear);
  for (const char* id : {"m", "z", "a"}) Add(id);
  Do(ScheduleTask{"q", "by a right clock", "", kTestStart.wall + 1h});
  StepWallClock(-kYear);
  EXPECT_THAT(PopIds(), ElementsAre("m", "z", "a"));
}

TEST_F(ClockStepTest, TheNamesOfDeadRunsFollowTheClockBack) {
  Configure({.max_attempts = 1});
  StepWallClock(kYear);
  Declare(Repeat(1h));
  Ack(Pop());
  StepWallClock(-kYear);
  Advance(1h);
  Nack(Pop());
  const std::string id = Do(ListTasks{"q", TaskState::kDead}).tasks.at(0).id;
  EXPECT_LE(WallTime(Duration(std::stoll(id.substr(id.find('@') + 1)))), wall() + 1s);
}

TEST_F(ClockStepTest, ASmallStepBackNeitherRepeatsARunNorMovesAChosenStart) {
  Declare(DailyAt("04:00"));
  Advance(4h);
  Ack(Pop());
  const WallTime next_month = wall() + 720h;
  Do(ScheduleTask{"q", "later", "", next_month, {}, {}, std::make_shared<Repeat>(1s)});
  StepWallClock(-1h);
  EXPECT_EQ(NextRun(), 28h);
  EXPECT_EQ(Get("later").due, next_month);
}

}  // namespace
}  // namespace rung
