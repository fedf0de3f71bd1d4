// Which due task goes next: priorities, turns among groups, their limit, and strict order.
#include <string>

#include "core/queue/tasks/queue.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using testing::UnorderedElementsAre;

class LineupTest : public QueueTest {
 protected:
  // A task's group is the first letter of its id.
  void AddGrouped(std::initializer_list<std::string_view> ids) {
    for (const std::string_view id : ids) Put({.id = id, .group = id.substr(0, 1)});
  }
  void AddOneTaskToEachOf(int groups) {
    for (int i = 0; i < groups; ++i) Put({.group = std::to_string(i)});
  }
};

TEST_F(LineupTest, AnUrgentTaskPassesABacklogOnEveryAttempt) {
  for (int i = 0; i < 2'000; ++i) Put({.priority = 5});
  Advance(1s);
  Put({.id = "receipt", .priority = 1});
  const Delivery& first = Pop();
  EXPECT_EQ(first.task.id, "receipt");
  Nack(first, 0s);
  Restart();
  EXPECT_EQ(Pop().task.id, "receipt");
}

TEST_F(LineupTest, AnUrgentTaskThatIsNotDueHoldsNothingBack) {
  Put({.id = "urgent", .delay = 1h, .priority = 1});
  Put({.id = "urgent too", .delay = 1h, .priority = 1, .group = "g"});
  Put({.id = "slow", .priority = 5, .group = "g"});
  EXPECT_THAT(Drain(), ElementsAre("slow"));
  EXPECT_EQ(keyspace().NextDeadlines().wall, wall() + 1h);
}

TEST_F(LineupTest, TheDefaultPriorityIsTheMiddleOne) {
  Put({.id = "4", .priority = 4});
  Put({.id = "unset"});
  Put({.id = "3", .priority = 3});
  Put({.id = "2", .priority = 2});
  EXPECT_THAT(PopIds(), ElementsAre("2", "unset", "3", "4"));
}

TEST_F(LineupTest, BadOptionsAreRefusedAndChangeNothing) {
  const auto refusal = [&](ScheduleTask task) {
    task.queue = "q";
    return Try(task);
  };
  const std::string big(9'000, 'x');
  EXPECT_THAT(refusal({.priority = 9}), Fails(Code::kInvalidArgument, "priority is 9"));
  EXPECT_THAT(refusal({.priority = -1}), Fails(Code::kInvalidArgument, "priority is -1"));
  EXPECT_THAT(refusal({.group = big}), Fails(Code::kInvalidArgument, "group"));
  EXPECT_THAT(refusal({.expire_after = 0s}), Fails(Code::kInvalidArgument, "expire_after"));
  EXPECT_THAT(refusal({.headers = {{"a", big}}}), Fails(Code::kInvalidArgument, "8 KiB"));
  EXPECT_THAT(refusal({.headers = {{"", "a"}}}), Fails(Code::kInvalidArgument, "empty name"));
  EXPECT_THAT(Try(UpdateQueue{"q", {.group_max_in_flight = -1}}),
              Fails(Code::kInvalidArgument, "group_max_in_flight"));
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(LineupTest, GroupsTakeTurnsAndTasksWithNoneAreOneOfThem) {
  Add("1");
  Add("2");
  Add("3");
  AddGrouped({"a1", "a2", "a3", "b1", "b2"});
  EXPECT_THAT(PopIds(), ElementsAre("1", "a1", "b1", "2", "a2", "b2", "3", "a3"));
}

TEST_F(LineupTest, ANewGroupIsAmongTheNextTwoWhateverTheBacklog) {
  for (int i = 0; i < 2'000; ++i) Put({.group = "busy"});
  Advance(1s);
  Pop();
  Advance(1s);
  Put({.id = "quiet", .group = "quiet"});
  Restart();
  EXPECT_THAT((std::vector{Pop().task.id, Pop().task.id}), testing::Contains("quiet"));
}

TEST_F(LineupTest, ATimeInThePastDoesNotTakeAGroupToTheFront) {
  AddGrouped({"a1"});
  Advance(1s);
  Put({.id = "b1", .due = wall() - 1h, .group = "b"});
  EXPECT_THAT(PopIds(), ElementsAre("a1", "b1"));
}

TEST_F(LineupTest, TheLimitHoldsAcrossPrioritiesAndSparesTasksWithNoGroup) {
  Configure({.group_max_in_flight = 2});
  Put({.id = "a1", .priority = 1, .group = "a"});
  AddGrouped({"a2", "a3"});
  for (const char* id : {"1", "2", "3"}) Add(id);
  const Delivery& first = Pop();
  EXPECT_THAT(PopIds(), UnorderedElementsAre("a2", "1", "2", "3"));
  Ack(first);
  EXPECT_THAT(PopIds(), ElementsAre("a3"));
}

TEST_F(LineupTest, GroupsAtTheirLimitAreNotLookedAt) {
  Configure({.group_max_in_flight = 1});
  AddOneTaskToEachOf(1'000);
  PopIds();
  AddOneTaskToEachOf(1'000);
  const Lineup& lineup = keyspace().Find<Queue>("q").value()->lineup();
  EXPECT_EQ(lineup.NextTime(), WallTime::max()) << "no group is in line";
  AddGrouped({"free"});
  EXPECT_THAT(PopIds(), ElementsAre("free"));
}

TEST_F(LineupTest, ANewLimitHoldsAtOnceAndLiftingItReachesEveryGroup) {
  AddOneTaskToEachOf(1'000);
  AddOneTaskToEachOf(1'000);
  EXPECT_EQ(PopIds().size(), 1'000);
  Configure({.group_max_in_flight = 1});
  EXPECT_THAT(PopIds(), IsEmpty());
  Advance(0s);
  Configure({.group_max_in_flight = 0});
  EXPECT_EQ(PopIds().size(), 1'000);
}

TEST_F(LineupTest, AClockThatIsPutBackStallsNoGroup) {
  AddGrouped({"a1", "a2", "b1"});
  StepWallClock(24h);
  Ack(Pop());
  StepWallClock(-24h);
  EXPECT_THAT(PopIds(), UnorderedElementsAre("a2", "b1"));
}

TEST_F(LineupTest, AQueueCountsEachPriorityAndForgetsEmptyGroups) {
  Put({.priority = 5, .group = "a"});
  Advance(1min);
  Put({.priority = 5});
  Put({.delay = 1h, .priority = 1});
  const QueueSummary summary = Summary();
  ASSERT_EQ(summary.priorities.size(), 2);
  EXPECT_THAT(summary.priorities[0], testing::FieldsAre(1, 1, 0, 0s));
  EXPECT_THAT(summary.priorities[1], testing::FieldsAre(5, 2, 2, 1min));
  EXPECT_EQ(summary.groups, 1);
  Drain();
  EXPECT_EQ(Summary().groups, 0);
}

class OrderedTest : public LineupTest {
 protected:
  OrderedTest() {
    Configure({.ordered = true});
    AddGrouped({"a1", "a2", "a3"});
  }

  void ExpectOnlyOtherGroupsToRun() {
    Put({.id = "other", .group = "other"});
    EXPECT_THAT(Drain(), ElementsAre("other"));
  }
};

TEST_F(OrderedTest, ATaskThatWaitsForARetryHoldsItsGroup) {
  Nack(Pop(), 1min);
  ExpectOnlyOtherGroupsToRun();
  Restart();
  ExpectOnlyOtherGroupsToRun();
  Advance(1min);
  EXPECT_THAT(Drain(), ElementsAre("a1", "a2", "a3"));
}

TEST_F(OrderedTest, ATaskThatIsSnoozedHoldsItsGroup) {
  Release(Pop(), 1min);
  Restart();
  ExpectOnlyOtherGroupsToRun();
  Advance(1min);
  EXPECT_THAT(Drain(), ElementsAre("a1", "a2", "a3"));
}

TEST_F(OrderedTest, ALeaseHoldsItsGroupThroughARestartUntilItRunsOut) {
  Pop();
  Restart();
  ExpectOnlyOtherGroupsToRun();
  Advance(30s);
  EXPECT_THAT(Drain(), ElementsAre("a1", "a2", "a3"));
}

TEST_F(OrderedTest, ACancelledTaskLetsTheNextGo) {
  Pop();
  Do(CancelTask{"q", "a1"});
  EXPECT_THAT(PopIds(), ElementsAre("a2"));
}

TEST_F(OrderedTest, AnExpiredTaskLetsTheNextGo) {
  Put({.id = "a0", .due = wall() - 1s, .group = "a", .expire_after = 1min});
  Nack(Pop(), 1h);
  Advance(1min);
  EXPECT_THAT(PopIds(), ElementsAre("a1"));
}

TEST_F(OrderedTest, ADeadTaskLetsTheNextGoAndWaitsForItWhenRedriven) {
  Do(NackTasks{Tokens(Pop()), "", {}, /*give_up=*/true});
  const Delivery& second = Pop();
  EXPECT_EQ(second.task.id, "a2");
  Advance(1s);
  Do(RedriveTasks{"q"});
  ExpectOnlyOtherGroupsToRun();
  Ack(second);
  EXPECT_THAT(Drain(), ElementsAre("a3", "a1"));
}

TEST_F(OrderedTest, ALateWorkerCannotTakeADeadTaskBack) {
  Configure({.max_attempts = 1});
  const Delivery& first = Pop();
  Advance(30s);
  Ack(Pop());
  EXPECT_EQ(Extend(first), AckOutcome::kLeaseLost);
}

TEST_F(OrderedTest, ALateReleaseCannotPutADeadTaskAheadOfARetry) {
  Configure({.max_attempts = 1});
  const Delivery& first = Pop();
  Advance(30s);
  Configure({.max_attempts = 2});
  Nack(Pop(), 1min);
  Release(first);
  ExpectOnlyOtherGroupsToRun();
  Advance(1min);
  EXPECT_THAT(Drain(), ElementsAre("a2", "a3"));
}

TEST_F(OrderedTest, ALeaderWhoseClockIsBehindKeepsTheOrder) {
  Restart(-5s);
  AddGrouped({"a4"});
  EXPECT_THAT(Drain(), IsEmpty());
  Advance(5s);
  EXPECT_THAT(Drain(), ElementsAre("a1", "a2", "a3", "a4"));
}

TEST_F(OrderedTest, AClockThatWasFarAheadDelaysNoLaterTask) {
  Drain();
  StepWallClock(24h);
  AddGrouped({"a4", "a5"});
  Advance(1s);
  StepWallClock(-24h);
  AddGrouped({"a6", "a7"});
  EXPECT_THAT(Drain(), ElementsAre("a4", "a5", "a6", "a7"));
}

TEST_F(OrderedTest, ABacklogKeepsItsOrderWhenAClockThatWasLongFastIsPutRight) {
  for (const char* id : {"a4", "a5", "a6"}) {
    Advance(5min);
    AddGrouped({id});
  }
  Advance(1s);
  StepWallClock(-(10min + 30s));  // Now a4 is 29 s ahead, which is too little to be corrected.
  EXPECT_THAT(Drain(), ElementsAre("a1", "a2", "a3"));
  AddGrouped({"a7"});
  Advance(1min);
  EXPECT_THAT(Drain(), ElementsAre("a4", "a5", "a6", "a7"));
}

TEST_F(OrderedTest, ATaskThatHasNeverBeenDueHoldsNothing) {
  Drain();
  Put({.id = "tomorrow", .delay = 24h, .group = "a"});
  AddGrouped({"a now"});
  EXPECT_THAT(Drain(), ElementsAre("a now"));
}

TEST_F(OrderedTest, APriorityDoesNotReorderAGroup) {
  Put({.id = "a4", .priority = 1, .group = "a"});
  AddGrouped({"b1", "b2", "b3", "b4"});
  EXPECT_THAT(Drain(), ElementsAre("a1", "b1", "a2", "b2", "a3", "a4", "b3", "b4"));
}

}  // namespace
}  // namespace rung
