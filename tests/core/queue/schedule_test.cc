#include <set>

#include "core/queue/policy/limits.h"
#include "core/set/set.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using ScheduleTest = QueueTest;

TEST_F(ScheduleTest, TasksComeByDueTimeThenInTheOrderScheduled) {
  Add("late", 2s);
  for (const char* id : {"m", "z", "a"}) Add(id, 1s);
  Restart();
  Add("b", 1s);
  Advance(2s);
  EXPECT_THAT(PopIds(), ElementsAre("m", "z", "a", "b", "late"));
}

TEST_F(ScheduleTest, AnEarlierTaskMovesTheTimerAndIsNeverEarly) {
  Add("hour", 1h);
  Add("soon", 50ms);
  EXPECT_EQ(keyspace().NextDeadlines().wall, wall() + 50ms);
  Advance(50ms - 1us);
  EXPECT_THAT(PopIds(), IsEmpty());
  Advance(1us);
  EXPECT_THAT(PopIds(), ElementsAre("soon"));
}

TEST_F(ScheduleTest, WaitersAreWokenAtTheOriginalTimeAfterARestart) {
  Add("a", 10s);
  Restart(4s);
  int wakes = 0;
  keyspace().OnKeyChanged([&](std::string_view) { ++wakes; });
  Advance(6s - 1us);
  EXPECT_EQ(wakes, 0);
  Advance(1us);
  EXPECT_EQ(wakes, 1);
  EXPECT_EQ(keyspace().NextDeadlines(), Deadlines()) << "a due task must not keep a timer spinning";
}

TEST_F(ScheduleTest, DueTimesAreHeldToTenYears) {
  Add("month", std::chrono::days(30));
  const auto at = [&](WallTime due) { return Try(ScheduleTask{.queue = "q", .due = due}); };
  const auto millis = std::chrono::floor<std::chrono::milliseconds>(wall().time_since_epoch());
  EXPECT_THAT(at(WallTime(253'402'300'799s)), Fails(Code::kOutOfRange, "year 9999"));
  EXPECT_THAT(at(WallTime(std::chrono::seconds(millis.count()))),
              Fails(Code::kOutOfRange, "ten years"));
  EXPECT_THAT(at(WallTime(-1s)), Fails(Code::kOutOfRange, "1970"));
  EXPECT_THAT(Try(RescheduleTask{"q", "month", {}, kMaxDelay}), Fails(Code::kOutOfRange, "years"));
  Advance(std::chrono::days(30) - 1s);
  EXPECT_THAT(PopIds(), IsEmpty());
  Advance(1s);
  EXPECT_THAT(PopIds(), ElementsAre("month"));
}

TEST_F(ScheduleTest, BadInputChangesNothing) {
  const std::string big(kMaxPayloadBytes + 1, 'x');
  EXPECT_THAT(Try(ScheduleTask{"q", "", big}), Fails(Code::kInvalidArgument, "payload"));
  EXPECT_THAT(Try(ScheduleTask{"q", big}), Fails(Code::kInvalidArgument, "id"));
  EXPECT_THAT(Try(ScheduleTask{""}), Fails(Code::kInvalidArgument, "queue"));
  EXPECT_THAT(Try(ScheduleTask{.queue = "q", .delay = -1s}),
              Fails(Code::kInvalidArgument, "delay"));
  EXPECT_THAT(keyspace().journal().buffer(), IsEmpty());
}

TEST_F(ScheduleTest, AKeyOfAnotherTypeIsRefused) {
  keyspace().Create<Set>("q").Insert("mia");
  EXPECT_THAT(Try(ScheduleTask{"q"}), Fails(Code::kFailedPrecondition, "not a queue"));
  EXPECT_THAT(Try(PopDue{{"q"}}), Fails(Code::kFailedPrecondition, "not a queue"));
}

TEST_F(ScheduleTest, GeneratedIdsDiffer) {
  std::set<std::string> ids;
  for (int i = 0; i < 1000; ++i) ids.insert(Do(ScheduleTask{"q"}).task.id);
  EXPECT_EQ(ids.size(), 1000);
}

TEST_F(ScheduleTest, DueTimesFollowTheWallClock) {
  Add("a", 30min);
  StepWallClock(1h);
  EXPECT_EQ(Summary().due, 1);
  StepWallClock(-1h);
  EXPECT_THAT(PopIds(), IsEmpty());
  EXPECT_EQ(keyspace().NextDeadlines().wall, wall() + 30min) << "that waiter would never wake";
}

TEST_F(ScheduleTest, ShiftsAddUp) {
  Add("timer", 10min);
  Do(RescheduleTask{"q", "timer", {}, -60s});
  EXPECT_EQ(Do(RescheduleTask{"q", "timer", {}, -60s}).due, wall() + 8min);
  Do(RescheduleTask{"q", "timer", wall()});
  Pop();
  EXPECT_THAT(Try(RescheduleTask{"q", "timer", wall()}),
              Fails(Code::kFailedPrecondition, "leased"));
  EXPECT_THAT(Try(RescheduleTask{"q", "other", wall()}), Fails(Code::kNotFound, "other"));
  EXPECT_THAT(Try(RescheduleTask{"q", "timer"}), Fails(Code::kInvalidArgument, "shift"));
}

TEST_F(ScheduleTest, EachConflictPolicyInEachState) {
  using enum ScheduleOutcome;
  struct Case {
    OnConflict policy;
    Duration shift;
    ScheduleOutcome pending, leased, dead;
  };
  const Case cases[] = {{OnConflict::kKeep, 1s, kKept, kKept, kKept},
                        {OnConflict::kReplace, 1s, kReplaced, kDeferred, kReplaced},
                        {OnConflict::kEarlier, -1s, kReplaced, kDeferred, kReplaced},
                        {OnConflict::kEarlier, 0s, kKept, kDeferred, kReplaced},
                        {OnConflict::kLater, 1s, kReplaced, kDeferred, kReplaced},
                        {OnConflict::kLater, 0s, kKept, kDeferred, kReplaced}};
  for (const Case& c : cases) {
    for (const auto& [state, outcome] : {std::pair(TaskState::kPending, c.pending),
                                         {TaskState::kLeased, c.leased},
                                         {TaskState::kDead, c.dead}}) {
      Add("a", {}, "old");
      if (state == TaskState::kLeased) Pop();
      if (state == TaskState::kDead) Do(NackTasks{Tokens(Pop()), "", {}, true});
      EXPECT_THAT(Try(ScheduleTask{"q", "a"}), Fails(Code::kAlreadyExists, StateName(state)));
      EXPECT_EQ(Do(ScheduleTask{"q", "a", "new", wall() + c.shift, {}, c.policy}).outcome, outcome);
      const Task task = Do(CancelTask{"q", "a"});
      EXPECT_EQ(task.payload, outcome == kReplaced ? "new" : "old");
      EXPECT_EQ(task.state, outcome == kReplaced ? TaskState::kPending : state);
    }
  }
}

TEST_F(ScheduleTest, AReplacementRunsAfterTheDeliveryHoweverThatEnds) {
  const std::function<void(const Delivery&)> endings[] = {
      [&](const Delivery& old) { EXPECT_EQ(Ack(old), AckOutcome::kDone); },
      [&](const Delivery& old) { EXPECT_EQ(Nack(old), AckOutcome::kDone); },
      [&](const Delivery&) { Advance(30s); }};
  for (const auto& end : endings) {
    Add("a", {}, "old");
    const Delivery& old = Pop();
    Add("a", {}, "new", OnConflict::kReplace);
    Restart();
    EXPECT_THAT(PopIds(), IsEmpty());
    end(old);
    EXPECT_EQ(Ack(old), AckOutcome::kGone);
    const Delivery& next = Pop();
    EXPECT_EQ(next.task.payload, "new");
    EXPECT_EQ(next.task.attempts, 1);
    Ack(next);
  }
}

TEST_F(ScheduleTest, EarlierComparesWithAReplacementThatIsWaiting) {
  Add("a");
  Pop();
  EXPECT_EQ(Add("a", 5s, "", OnConflict::kEarlier), ScheduleOutcome::kDeferred);
  EXPECT_EQ(Add("a", 9s, "", OnConflict::kEarlier), ScheduleOutcome::kKept);
  EXPECT_EQ(Get("a").replacement_due, wall() + 5s);
}

TEST_F(ScheduleTest, AFinishedIdRunsAgainAtOnce) {
  Add("timer");
  Ack(Pop());
  EXPECT_EQ(keyspace().size(), 0);
  EXPECT_EQ(Add("timer"), ScheduleOutcome::kCreated);
  EXPECT_THAT(PopIds(), ElementsAre("timer"));
}

TEST_F(ScheduleTest, AFinishedIdStaysTakenForTheDedupeWindow) {
  Configure({.dedupe_window = 1min});
  Add("a", {}, "payload");
  const Delivery& delivery = Pop();
  Ack(delivery);
  Restart(1min - 1us);
  EXPECT_EQ(Ack(delivery), AckOutcome::kGone);
  EXPECT_THAT(Try(ScheduleTask{"q", "a"}), Fails(Code::kAlreadyExists, "done"));
  EXPECT_EQ(Add("a", {}, "", OnConflict::kReplace), ScheduleOutcome::kKept);
  EXPECT_EQ(Get("a").payload, "");
  Advance(1us);
  EXPECT_EQ(Summary().done, 0);
  EXPECT_EQ(Add("a"), ScheduleOutcome::kCreated);
}

TEST_F(ScheduleTest, AnIdIsFreeAfterItsWindowEvenBeforeTheSweepReachesIt) {
  Configure({.dedupe_window = 1s});
  for (int i = 0; i < 1000; ++i) {
    Add(std::to_string(i));
    Ack(Pop());
  }
  keyspace().set_now({wall() + 1s, keyspace().now().steady});
  EXPECT_EQ(Add("999"), ScheduleOutcome::kCreated);
}

TEST(ManyTasksTest, AMillionDueAtOneInstantDrainInOrderAndInSmallSteps) {
#ifdef __OPTIMIZE__
  constexpr int kTasks = 1'000'000;
#else
  constexpr int kTasks = 20'000;
#endif
  Keyspace keyspace;
  keyspace.set_now(kTestStart);
  for (int i = 0; i < kTasks; ++i) {
    ASSERT_TRUE(Execute(ScheduleTask{"q", std::to_string(i), "", {}, 1s}, keyspace).ok());
  }
  keyspace.set_now({kTestStart.wall + 1s, kTestStart.steady + 1s});
  keyspace.journal().set_enabled(true);
  EXPECT_TRUE(keyspace.RunTimer());
  EXPECT_FALSE(keyspace.RunTimer());
  EXPECT_THAT(keyspace.journal().buffer(), IsEmpty()) << "falling due must cost nothing";
  keyspace.journal().set_enabled(false);

  for (int next = 0; next < kTasks;) {
    const PopDue::Result deliveries = Execute(PopDue{{"q"}, kTasks}, keyspace).value();
    ASSERT_EQ(deliveries.size(), kMaxPageEntries);
    for (const Delivery& delivery : deliveries) ASSERT_EQ(delivery.task.id, std::to_string(next++));
  }
  // Their leases all run out at one instant too.
  keyspace.set_now({kTestStart.wall + 1h, kTestStart.steady + 1h});
  EXPECT_TRUE(keyspace.RunTimer());
  EXPECT_THAT(keyspace.census().tasks.pending, testing::AllOf(testing::Gt(0), testing::Le(1000)));
}

}  // namespace
}  // namespace rung
