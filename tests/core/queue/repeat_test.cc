#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using RepeatTest = QueueTest;

TEST_F(RepeatTest, AnIntervalDoesNotDrift) {
  Declare(Repeat(1min));
  for (int run = 1; run <= 3; ++run) {
    Advance(7s);
    const Delivery& delivery = Pop();
    EXPECT_EQ(delivery.task.attempts, 1);
    Advance(3s);
    EXPECT_EQ(Ack(delivery), AckOutcome::kDone);
    EXPECT_EQ(Ack(delivery), AckOutcome::kGone);
    EXPECT_EQ(NextRun(), run * 1min);
    Advance(50s);
  }
}

TEST_F(RepeatTest, ACalendarRunsAtItsLocalTime) {
  Declare(Repeat(Calendar::Create({.local_time = "04:00", .time_zone = "Europe/Berlin"}).value()));
  EXPECT_EQ(NextRun(), 3h);
  Restart(3h);
  Ack(Pop());
  EXPECT_EQ(NextRun(), 27h);
}

TEST_F(RepeatTest, DowntimeIsFollowedByOneCatchUpRun) {
  Declare(Repeat(1h));
  const Delivery& before = Pop();
  Restart(5h + 30min);
  Ack(before);
  Ack(Pop());
  EXPECT_THAT(PopIds(), IsEmpty());
  EXPECT_EQ(NextRun(), 6h);
}

TEST_F(RepeatTest, ARunThatDiesLeavesADeadLetterAndTheSeriesGoesOn) {
  Configure({.max_attempts = 2});
  Declare(Repeat(1h));
  Nack(Pop());
  Advance(1s);
  Nack(Pop());
  EXPECT_EQ(NextRun(), 1h);
  const Task dead = Get(Do(ListTasks{"q", TaskState::kDead}).tasks.at(0).id);
  EXPECT_THAT(dead.id, testing::StartsWith("reset@"));
  EXPECT_EQ(dead.payload, "payload");
  EXPECT_EQ(dead.last_error(), "it broke");

  Do(RedriveTasks{"q"});
  Ack(Pop());
  EXPECT_EQ(Summary().pending, 1) << "the redriven run must not start a second series";
}

TEST_F(RepeatTest, ALateAckRemovesTheDeadLetterOfItsRun) {
  Configure({.max_attempts = 1});
  Declare(Repeat(1h));
  const Delivery& slow = Pop();
  Advance(30s);
  EXPECT_EQ(Summary().dead, 1);
  EXPECT_EQ(Ack(slow), AckOutcome::kDone);
  EXPECT_EQ(Summary().dead, 0);
  EXPECT_EQ(NextRun(), 1h);
}

TEST_F(RepeatTest, ABackoffNeverPassesTheNextRun) {
  Configure({.min_backoff = 1h});
  Declare(Repeat(1min));
  Nack(Pop());
  EXPECT_EQ(NextRun(), 1min);
}

TEST_F(RepeatTest, ReschedulingMovesOnlyTheNextRun) {
  Declare(Repeat(1h));
  Ack(Pop());
  Do(RescheduleTask{"q", "reset", wall()});
  Ack(Pop());
  EXPECT_EQ(NextRun(), 2h);
}

TEST_F(RepeatTest, CancellingEndsTheSeries) {
  Declare(Repeat(1h));
  const Delivery& delivery = Pop();
  Do(CancelTask{"q", "reset"});
  Ack(delivery);
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(RepeatTest, AnIntervalOfZeroIsRefused) {
  EXPECT_THAT(Try(ScheduleTask{.queue = "q", .repeat = std::make_shared<Repeat>(0s)}),
              Fails(Code::kInvalidArgument, "repeat.interval"));
}

}  // namespace
}  // namespace rung
