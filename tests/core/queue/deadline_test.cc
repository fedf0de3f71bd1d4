#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

class DeadlineTest : public QueueTest {
 protected:
  void AddExpiring(Duration delay = {}) { Put({.id = "a", .delay = delay, .expire_after = 10min}); }
  void ExpectExpired(int attempts) {
    EXPECT_THAT(PopIds(), IsEmpty());
    const Task task = Get("a");
    EXPECT_EQ(task.state, TaskState::kDead);
    EXPECT_EQ(task.last_error(), "expired");
    EXPECT_EQ(task.attempts, attempts);
    EXPECT_EQ(keyspace().census().tasks.expired, 1);
  }
};

TEST_F(DeadlineTest, ATaskExpiresInAPausedQueueWithNoCallToPromptIt) {
  Do(PauseQueue{"q"});
  AddExpiring();
  Restart();
  Advance(11min);
  EXPECT_EQ(keyspace().census().tasks.dead, 1);
  Do(PauseQueue{"q", false});
  ExpectExpired(0);
}

TEST_F(DeadlineTest, ATaskExpiresInBackoff) {
  AddExpiring();
  Nack(Pop(), 11min);
  Advance(11min);
  ExpectExpired(1);
}

TEST_F(DeadlineTest, ItCountsFromTheFirstDueTime) {
  AddExpiring(1h);
  Advance(69min);
  Nack(Pop(), 0s);
  Advance(1min);
  ExpectExpired(1);
}

TEST_F(DeadlineTest, ATaskThatIsTooLateAlreadyIsNeverDelivered) {
  Put({.id = "a", .due = wall() - 1h, .expire_after = 10min});
  ExpectExpired(0);
}

TEST_F(DeadlineTest, ARunningLeaseIsNeverCut) {
  Configure({.lease = 1h});
  AddExpiring();
  const Delivery& delivery = Pop();
  Advance(59min);
  EXPECT_EQ(Extend(delivery), AckOutcome::kDone);
  EXPECT_EQ(Ack(delivery), AckOutcome::kDone);
  EXPECT_EQ(keyspace().census().tasks.expired, 0);
}

TEST_F(DeadlineTest, AQueueMayDropThemInstead) {
  Configure({.drop_expired = true});
  AddExpiring();
  Advance(10min);
  EXPECT_THAT(Try(GetTask{"q", "a"}), Fails(Code::kNotFound, ""));
  EXPECT_EQ(keyspace().census().tasks.expired, 1);
}

TEST_F(DeadlineTest, NoneIsDeliveredWhileTheTimerWorksThroughThousands) {
  for (int i = 0; i < 3'000; ++i) Put({.expire_after = 1s});
  keyspace().set_now({wall() + 1s, keyspace().now().steady + 1s});
  EXPECT_THAT(PopIds(), IsEmpty());
  EXPECT_GT(Summary().pending, 0) << "one call expires only some";
  Advance(0s);
  EXPECT_EQ(Summary().dead, 3'000);
}

TEST_F(DeadlineTest, ARedriveStartsItAgain) {
  AddExpiring();
  Advance(1h);
  Do(RedriveTasks{"q"});
  EXPECT_EQ(Pop().task.expires, wall() + 10min);
}

TEST_F(DeadlineTest, ItMovesWithATaskThatHasNotStarted) {
  AddExpiring(1h);
  EXPECT_EQ(Do(RescheduleTask{"q", "a", {}, 1h}).expires, wall() + 130min);
  EXPECT_EQ(Do(RescheduleTask{"q", "a", {}, -8h}).expires, wall() + 10min);
  Nack(Pop());
  EXPECT_EQ(Do(RescheduleTask{"q", "a", {}, 1h}).expires, wall() + 10min);
}

TEST_F(DeadlineTest, TheRunsThatASeriesMissedExpireAsOne) {
  Put({.id = "reset", .repeat = std::make_shared<Repeat>(1h), .group = "g", .expire_after = 10min});
  Restart(24h + 5min);
  Advance(0s);
  const std::vector<Task> dead = Do(ListTasks{"q", TaskState::kDead}).tasks;
  ASSERT_EQ(dead.size(), 1);
  EXPECT_EQ(dead[0].options.group, "g");
  EXPECT_EQ(Pop().task.due, kTestStart.wall + 24h);
}

TEST_F(DeadlineTest, ASeriesThatNobodyRunsLeavesOneDeadLetter) {
  Put({.id = "reset", .repeat = std::make_shared<Repeat>(1h), .expire_after = 10min});
  for (int hour = 0; hour < 10; ++hour) {
    Advance(1h);
    Restart();
  }
  EXPECT_EQ(Summary().dead, 1);
  Ack(Pop());
  Advance(2h);
  EXPECT_EQ(Summary().dead, 2);
}

TEST_F(DeadlineTest, AnUpdateKeepsAnUnchangedDeadlineAndTakesNewOptions) {
  AddExpiring();
  Advance(5min);
  ScheduleTask update{.id = "a", .on_conflict = OnConflict::kUpdate, .priority = 1, .group = "g"};
  update.expire_after = 10min;
  EXPECT_EQ(Put(update).expires, wall() + 5min);
  update.expire_after = 1min;
  EXPECT_EQ(Put(update).expires, wall() + 1min);
  update.expire_after.reset();
  EXPECT_EQ(Put(update).expires, std::nullopt);
  EXPECT_EQ(Pop().task.options, (TaskOptions{1, "g"}));
}

}  // namespace
}  // namespace rung
