// Scheduling a series, or updating a task, under an id that is taken.
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using RedeclareTest = QueueTest;

TEST_F(RedeclareTest, NoPolicyDropsAnOverdueRun) {
  for (const OnConflict policy : {OnConflict::kKeep, OnConflict::kReplace, OnConflict::kEarlier,
                                  OnConflict::kLater, OnConflict::kUpdate}) {
    Declare(DailyAt("04:00"));
    Advance(5h);
    Declare(DailyAt("04:00"), "new", policy);
    EXPECT_EQ(Summary().oldest_due_age, 1h);
    Ack(Pop());
    EXPECT_EQ(Get("reset").due, wall() + 23h);
    Do(CancelTask{"q", "reset"});
    Advance(19h);
  }
}

TEST_F(RedeclareTest, NoPolicyDropsARunThatIsReleasedOrRetried) {
  const std::function<void(const Delivery&)> endings[] = {
      [&](const Delivery& run) { Release(run); }, [&](const Delivery& run) { Nack(run); },
      [&](const Delivery&) { /* The lease runs out. */ }};
  for (const OnConflict policy : {OnConflict::kReplace, OnConflict::kUpdate}) {
    for (const auto& end : endings) {
      Declare(DailyAt("04:00"));
      Advance(4h);
      const Delivery& run = Pop();
      Declare(DailyAt("04:00"), "new", policy);
      end(run);
      Declare(DailyAt("04:00"), "newer", policy);
      Restart();
      Advance(1h);
      const Delivery& again = Pop();
      EXPECT_EQ(again.task.payload, "newer");
      Ack(again);
      EXPECT_EQ(Get("reset").due, wall() + 23h);
      Do(CancelTask{"q", "reset"});
      Advance(19h);
    }
  }
}

TEST_F(RedeclareTest, ATaskThatEndsASeriesWaitsForTheRunThatIsDue) {
  Declare(Repeat(1h));
  EXPECT_EQ(Add("reset", 10min, "last", OnConflict::kReplace), ScheduleOutcome::kDeferred);
  Nack(Pop(), 0s);
  const Delivery& run = Pop();
  EXPECT_EQ(run.task.payload, "payload");
  Ack(run);
  EXPECT_EQ(NextRun(), 10min);
  EXPECT_EQ(Get("reset").payload, "last");
  EXPECT_EQ(Get("reset").repeat, nullptr);
}

TEST_F(RedeclareTest, ARunThatDiesWhileAReplacementWaitsLeavesItsDeadLetter) {
  Configure({.max_attempts = 1});
  Declare(Repeat(1h));
  const Delivery& run = Pop();
  Declare(Repeat(1h), "new", OnConflict::kReplace, 5min);
  Nack(run);
  EXPECT_EQ(Get(Do(ListTasks{"q", TaskState::kDead}).tasks.at(0).id).payload, "payload");
  EXPECT_EQ(NextRun(), 5min);
}

TEST_F(RedeclareTest, AnUpdateWithTheSameRuleKeepsTheTiming) {
  EXPECT_EQ(Declare(Repeat(1h), "old", OnConflict::kUpdate), ScheduleOutcome::kCreated);
  Ack(Pop());
  Advance(20min);
  EXPECT_EQ(Declare(Repeat(1h), "new", OnConflict::kUpdate, 5min), ScheduleOutcome::kReplaced);
  EXPECT_EQ(NextRun(), 1h);
  EXPECT_EQ(Get("reset").payload, "new");
}

TEST_F(RedeclareTest, AnUpdateWithANewRuleMovesOnlyRunsThatAreNotDue) {
  Declare(DailyAt("04:00"));
  Declare(DailyAt("06:00"), "", OnConflict::kUpdate);
  EXPECT_EQ(NextRun(), 6h);
  Advance(7h);
  Declare(DailyAt("09:00"), "", OnConflict::kUpdate);
  Ack(Pop());
  EXPECT_EQ(NextRun(), 9h);
}

TEST_F(RedeclareTest, AnUpdateLeavesARunningRunItsTokenAndDoesNotRepeatIt) {
  Declare(Repeat(1h));
  const Delivery& run = Pop();
  Declare(Repeat(2h), "new", OnConflict::kUpdate);
  EXPECT_EQ(Ack(run), AckOutcome::kDone);
  EXPECT_EQ(NextRun(), 2h);
}

TEST_F(RedeclareTest, AnUpdateThatNamesNoRuleDoesNotEndASeries) {
  Declare(DailyAt("04:00"));
  Do(ScheduleTask{
      .queue = "q", .id = "reset", .payload = "new", .on_conflict = OnConflict::kUpdate});
  EXPECT_EQ(NextRun(), 4h);
  EXPECT_NE(Get("reset").repeat, nullptr);
}

TEST_F(RedeclareTest, AnUpdateMovesASingleTaskUnlessItIsDue) {
  Add("a", 1h, "old");
  Add("a", 2h, "new", OnConflict::kUpdate);
  EXPECT_EQ(Get("a").due, wall() + 2h);
  Advance(2h);
  Add("a", 1h, "newer", OnConflict::kUpdate);
  const Delivery& delivery = Pop();
  EXPECT_EQ(delivery.task.payload, "newer");
  EXPECT_EQ(Add("a", {}, "newest", OnConflict::kUpdate), ScheduleOutcome::kDeferred);
  Ack(delivery);
  EXPECT_EQ(Pop().task.payload, "newest");
}

}  // namespace
}  // namespace rung
