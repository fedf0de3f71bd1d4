#include "core/queue/tasks/queue.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using LeaseTest = QueueTest;

TEST_F(LeaseTest, ALateAckIsRefusedOnceAnotherWorkerHasTheTask) {
  Add("a");
  const Delivery& first = Pop();
  Advance(30s);
  const Delivery& second = Pop();
  EXPECT_EQ(Ack(first), AckOutcome::kLeaseLost);
  EXPECT_EQ(Nack(first), AckOutcome::kLeaseLost);
  EXPECT_EQ(Extend(first), AckOutcome::kLeaseLost);
  EXPECT_EQ(Get("a").state, TaskState::kLeased);
  EXPECT_EQ(Ack(second), AckOutcome::kDone);
  EXPECT_EQ(Ack(second), AckOutcome::kGone);
}

TEST_F(LeaseTest, ALateAckCountsIfNoOneElseTookTheTask) {
  for (const int max_attempts : {10, 1}) {
    Configure({.max_attempts = max_attempts});
    Add("a");
    const Delivery& delivery = Pop();
    Advance(1h);
    EXPECT_EQ(Get("a").state, max_attempts == 1 ? TaskState::kDead : TaskState::kPending);
    EXPECT_EQ(Ack(delivery), AckOutcome::kDone);
    EXPECT_THAT(Try(GetTask{"q", "a"}), Fails(Code::kNotFound, ""));
  }
}

TEST_F(LeaseTest, OldTokensCannotTouchATaskThatReusesACancelledId) {
  Add("a");
  const Delivery& old = Pop();
  EXPECT_EQ(Do(CancelTask{"q", "a"}).state, TaskState::kLeased);
  Advance(1ms);
  Add("a");
  EXPECT_EQ(Ack(old), AckOutcome::kGone);
  EXPECT_EQ(Pop().task.attempts, 1);
  EXPECT_EQ(Nack(old), AckOutcome::kGone);
  EXPECT_EQ(Get("a").state, TaskState::kLeased);
}

TEST_F(LeaseTest, LeasesIgnoreTheWallClock) {
  for (const Duration step : {1h, -1h}) {
    Add("a");
    Pop();
    StepWallClock(step);
    Advance(30s - 1us);
    EXPECT_THAT(PopIds(), IsEmpty());
    Advance(1us);
    EXPECT_EQ(Ack(Pop()), AckOutcome::kDone);
  }
}

TEST_F(LeaseTest, ALeaseRunsItsFullLengthAgainAfterARestart) {
  Add("a");
  const Delivery& delivery = Pop();
  Advance(29s);
  Restart(1h);
  Advance(5min);  // As if recovery had been slow.
  EXPECT_EQ(Extend(delivery), AckOutcome::kDone);
  keyspace().set_now({wall(), keyspace().now().steady + 20s});
  keyspace().Resume();
  Advance(30s - 1us);
  EXPECT_EQ(Get("a").state, TaskState::kLeased);
  Advance(1us);
  EXPECT_EQ(Pop().task.attempts, 2);
}

TEST_F(LeaseTest, ExtendStartsTheLeaseAgainButDoesNotUndoANack) {
  Add("a");
  const Delivery& delivery = Pop();
  Advance(20s);
  EXPECT_EQ(Extend(delivery, 1min), AckOutcome::kDone);
  Advance(59s);
  EXPECT_EQ(Extend(delivery), AckOutcome::kDone);
  Advance(59s);
  EXPECT_EQ(Get("a").state, TaskState::kLeased);
  Nack(delivery);
  EXPECT_EQ(Extend(delivery), AckOutcome::kLeaseLost);
  EXPECT_EQ(Get("a").state, TaskState::kPending);
}

TEST_F(LeaseTest, ALateReportCannotUndoARescheduleOrARedrive) {
  Configure({.max_attempts = 2});
  Add("a");
  const Delivery& first = Pop();
  Advance(30s);
  Do(RescheduleTask{.queue = "q", .id = "a", .delay = 1h});
  EXPECT_EQ(Extend(first), AckOutcome::kLeaseLost);
  Nack(first);
  Release(first);
  EXPECT_EQ(Get("a").due, wall() + 1h);

  Advance(1h);
  const Delivery& last = Pop();
  Advance(30s);
  Do(RedriveTasks{"q"});
  Do(NackTasks{Tokens(last), "", {}, true});
  EXPECT_EQ(Get("a").state, TaskState::kPending);
}

TEST_F(LeaseTest, ARequestExpiresOneSliceOfLeasesAndTheTimerTheRest) {
  for (int i = 0; i < 1000; ++i) Add("");
  const PopDue::Result deliveries = Do(PopDue{{"q"}, 1000});
  keyspace().set_now({wall(), keyspace().now().steady + 30s});
  Do(AckTasks{{std::vector(100, Tokens(deliveries.back()).tokens[0])}});
  EXPECT_GT(Summary().leased, 500);
  Advance(0s);
  EXPECT_EQ(Summary().leased, 0);
}

TEST_F(LeaseTest, ATaskThatKillsItsWorkersDiesAndCanBeRedriven) {
  Configure({.max_attempts = 3});
  Add("poison", {}, "payload");
  for (int attempt = 1; attempt <= 3; ++attempt) {
    EXPECT_EQ(Pop().task.attempts, attempt);
    Advance(30s);
  }
  Restart(24h);
  EXPECT_THAT(PopIds(), IsEmpty());
  EXPECT_EQ(Get("poison").last_error(), "the lease ran out");
  EXPECT_EQ(keyspace().census().tasks.dead, 1);

  EXPECT_EQ(Do(RedriveTasks{"q"}).count, 1);
  const Task task = Pop().task;
  EXPECT_EQ(task.attempts, 1);
  EXPECT_EQ(task.payload, "payload");
}

TEST_F(LeaseTest, RetriesBackOffAndStayAtTheCap) {
  Configure({.max_attempts = 2000, .max_backoff = 1min, .jitter = 0});
  Add("a");
  for (int attempt = 1; attempt <= 1100; ++attempt) {
    Nack(Pop());
    const Duration wait = Get("a").due - wall();
    ASSERT_EQ(wait, attempt <= 6 ? 1s * (1 << (attempt - 1)) : 60s) << attempt;
    Advance(wait);
  }
  EXPECT_EQ(keyspace().census().tasks.retries, 1100);
}

TEST_F(LeaseTest, JitterSpreadsRetriesBelowTheBackoff) {
  std::vector<Duration> waits;
  for (int i = 0; i < 100; ++i) {
    Add(std::to_string(i));
    Nack(Pop());
    waits.push_back(Get(std::to_string(i)).due - wall());
  }
  const auto [least, most] = std::ranges::minmax(waits);
  EXPECT_TRUE(least >= 800ms && least < 850ms);
  EXPECT_TRUE(most <= 1s && most > 950ms);
}

TEST_F(LeaseTest, ANackCanNameItsDelayAndIsSafeToRepeat) {
  Add("a");
  const Delivery& delivery = Pop();
  Nack(delivery, 5min);
  Advance(1min);
  EXPECT_EQ(Nack(delivery, 5min), AckOutcome::kDone);
  EXPECT_EQ(Get("a").due, wall() + 4min);
  EXPECT_EQ(Get("a").last_error(), "it broke");
}

TEST_F(LeaseTest, ALongErrorIsCutBetweenCharacters) {
  Add("a");
  Do(NackTasks{Tokens(Pop()), std::string(1023, 'x') + "é", {}, true});
  EXPECT_EQ(Get("a").last_error(), std::string(1023, 'x'));
  EXPECT_EQ(Get("a").state, TaskState::kDead);
}

TEST_F(LeaseTest, AReleasedTaskKeepsItsPlaceItsAttemptsAndItsError) {
  Configure({.max_attempts = 2});
  Add("a");
  Nack(Pop(), 0s);
  Add("b");
  for (int i = 0; i < 5; ++i) {
    const Delivery& delivery = Pop();
    EXPECT_EQ(delivery.task.id, "a");
    EXPECT_EQ(delivery.task.attempts, 2);
    Advance(1s);
    EXPECT_EQ(Release(delivery), AckOutcome::kDone);
    EXPECT_EQ(Release(delivery), AckOutcome::kDone) << "a repeat must not refund a second attempt";
  }
  EXPECT_EQ(Get("a").last_error(), "it broke");
  EXPECT_EQ(keyspace().census().tasks.retries, 1);
}

TEST_F(LeaseTest, AReleaseWithADelaySnoozes) {
  Configure({.max_attempts = 1});
  Add("a");
  Release(Pop(), 1h);
  EXPECT_EQ(Get("a").due, wall() + 1h);
  Advance(1h);
  EXPECT_EQ(Pop().task.attempts, 1);
}

TEST_F(LeaseTest, ALateReleaseRevivesATaskThatDiedUnstarted) {
  Configure({.max_attempts = 1});
  Add("a");
  const Delivery& unstarted = Pop();
  Advance(30s);
  ASSERT_EQ(Get("a").state, TaskState::kDead);
  EXPECT_THAT(Try(NackTasks{Tokens(unstarted), "", {}, true, true}),
              Fails(Code::kInvalidArgument, "choose one"));
  Release(unstarted);
  EXPECT_EQ(Pop().task.attempts, 1);
}

TEST_F(LeaseTest, QueuesTakeTurns) {
  for (int i = 0; i < 100; ++i) Do(ScheduleTask{"busy"});
  std::vector<std::string> served;
  for (int i = 0; i < 4; ++i) {
    Advance(1ms);
    // This queue is new each time, and still must not starve the other.
    if (Do(GetQueue{"quiet"}).pending == 0) Do(ScheduleTask{"quiet"});
    const Delivery delivery = Do(PopDue{{"quiet", "busy"}}).at(0);
    served.push_back(delivery.task.queue);
    Ack(delivery);
  }
  EXPECT_THAT(served, ElementsAre("busy", "quiet", "busy", "quiet"));
  Do(ScheduleTask{"quiet"});
  const auto pair = Do(PopDue{{"busy", "busy", "quiet"}, 2});
  EXPECT_NE(pair.at(0).task.queue, pair.at(1).task.queue);
}

TEST_F(LeaseTest, WaitingWorkersShareWhatIsDue) {
  for (int i = 0; i < 10; ++i) Add("");
  std::vector<size_t> shares;
  for (const size_t takers : {3, 2, 1}) {
    shares.push_back(Do(PopDue{.queues = {"q"}, .max_tasks = 10, .takers = takers}).size());
  }
  EXPECT_THAT(shares, ElementsAre(4, 3, 3));
}

TEST_F(LeaseTest, AReportWithABadPartChangesNothing) {
  Add("a");
  const TokenCommand token = Tokens(Pop());
  EXPECT_THAT(Try(ReportOnTasks{{token}, {}, {{token, 0s}}}),
              Fails(Code::kInvalidArgument, "lease"));
  EXPECT_THAT(Do(ReportOnTasks{{token}, {{token}}}),
              ElementsAre(AckOutcome::kDone, AckOutcome::kGone));
}

TEST_F(LeaseTest, NoMoreIsLeasedThanFitsInAReply) {
  const std::string payload(100 << 10, 'x');
  for (int i = 0; i < 100; ++i) Add("", {}, payload);
  EXPECT_EQ(Do(PopDue{{"q"}, 100}).size(), 30);
  EXPECT_EQ(Summary().leased, 30);
}

TEST_F(LeaseTest, ATokenCanBeCheckedWithoutSpendingIt) {
  Add("a");
  const LeaseToken token = Tokens(Pop()).tokens[0];
  EXPECT_EQ(CheckToken(keyspace(), token), absl::OkStatus());
  EXPECT_EQ(Get("a").state, TaskState::kLeased);
  FinishTask(keyspace(), token);
  keyspace().Settle();
  EXPECT_THAT(CheckToken(keyspace(), token), Fails(Code::kFailedPrecondition, "finished"));
}

TEST(TokenTest, AnyNamesSurviveAndOtherTextIsRefused) {
  const std::string text = LeaseToken{"1.2.é", ".3.", ~uint64_t{0}, ~uint64_t{0}}.Format();
  const LeaseToken token = LeaseToken::Parse("tokens", text).value();
  EXPECT_EQ(token.queue, "1.2.é");
  EXPECT_EQ(token.id, ".3.");
  for (const char* bad : {"", "junk", "1.1.1.", "1.1.1.q", "0.1.1.qa", "1.1.0.qa", "1.1.ff.qa"}) {
    EXPECT_THAT(LeaseToken::Parse("tokens", bad), Fails(Code::kInvalidArgument, "tokens")) << bad;
  }
}

}  // namespace
}  // namespace rung
