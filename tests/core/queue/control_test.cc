#include <cmath>

#include "core/keys/commands.h"
#include "tests/core/queue/queue_fixture.h"

namespace rung {
namespace {

using ControlTest = QueueTest;

TEST_F(ControlTest, SettingsChangeOneAtATimeAndOutliveTheTasks) {
  Configure({.lease = 5s});
  Configure({.max_attempts = 2});
  Restart();
  EXPECT_EQ(Summary().settings, (QueueSettings{.lease = 5s, .max_attempts = 2}));
  Add("a");
  EXPECT_EQ(Pop().lease, 5s);
}

TEST_F(ControlTest, BadSettingsAreRefusedByName) {
  const std::pair<QueueSettingsChange, const char*> cases[] = {
      {{.lease = 0s}, "lease"},
      {{.max_attempts = 0}, "max_attempts"},
      {{.min_backoff = -1s}, "min_backoff"},
      {{.min_backoff = 2h}, "max_backoff"},
      {{.jitter = 1.5}, "jitter"},
      {{.rate_limit = std::nan("")}, "rate_limit"},
      {{.rate_burst = 0}, "rate_burst"},
      {{.max_in_flight = -1}, "max_in_flight"},
      {{.dedupe_window = -1s}, "dedupe_window"}};
  for (const auto& [change, name] : cases) {
    EXPECT_THAT(Try(UpdateQueue{"q", change}), Fails(Code::kInvalidArgument, name));
  }
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(ControlTest, AQueueCannotBeRenamed) {
  Add("a");
  EXPECT_THAT(Try(RenameKey{"q", "other"}), Fails(Code::kFailedPrecondition, "tokens"));
}

TEST_F(ControlTest, APausedQueueTakesTasksButDeliversNone) {
  Do(PauseQueue{"q"});
  Add("a");
  Restart();
  EXPECT_THAT(PopIds(), IsEmpty());
  Do(PauseQueue{"q", false});
  Ack(Pop());
  EXPECT_EQ(keyspace().size(), 0);
}

TEST_F(ControlTest, TheRateLimitAllowsABurstThenSpacesDeliveries) {
  Configure({.rate_limit = 10, .rate_burst = 3});
  for (int i = 0; i < 20; ++i) Add("");
  EXPECT_EQ(PopIds().size(), 3);
  EXPECT_EQ(keyspace().NextDeadlines().steady, keyspace().now().steady + 100ms);
  Advance(99ms);
  EXPECT_EQ(PopIds().size(), 0);
  Advance(1ms);
  EXPECT_EQ(PopIds().size(), 1);
  Advance(10s);
  EXPECT_EQ(PopIds().size(), 3);
}

TEST_F(ControlTest, NoMoreThanTheLimitAreInFlightEvenThroughALateExtension) {
  Configure({.max_in_flight = 1});
  Add("a");
  const Delivery& late = Pop();
  Do(ScheduleTask{"q", "b", "", wall() - 1s});
  EXPECT_THAT(PopIds(), IsEmpty());
  Advance(30s);
  EXPECT_THAT(PopIds(), ElementsAre("b"));
  EXPECT_EQ(Extend(late), AckOutcome::kLeaseLost);
}

TEST_F(ControlTest, CountsByStateAndTheAgeOfTheOldestDueTask) {
  for (const char* id : {"dead", "leased", "due"}) Add(id);
  Add("later", 1h);
  Do(NackTasks{Tokens(Pop()), "", {}, true});
  Pop();
  Advance(7s);
  const QueueSummary q = Summary();
  EXPECT_THAT((std::vector{q.pending, q.due, q.leased, q.dead}), ElementsAre(2, 1, 1, 1));
  EXPECT_EQ(q.oldest_due_age, 7s);
}

TEST_F(ControlTest, PagesListEachTaskThatStoodStillOnceWithoutPayloads) {
  for (const char* id : {"e", "d", "c", "b", "a"}) Add(id, 1s, "payload");
  std::vector<std::string> ids;
  std::string token;
  do {
    const ListTasks::Result page = Do(ListTasks{"q", TaskState::kPending, 2, token});
    for (const Task& task : page.tasks) ids.push_back(task.id + task.payload);
    token = page.next_page_token;
    Add("");
  } while (!token.empty());
  EXPECT_THAT(ids, ElementsAre("e", "d", "c", "b", "a"));
  EXPECT_THAT(Try(ListTasks{.queue = "q", .page_token = "?"}),
              Fails(Code::kInvalidArgument, "page"));
}

TEST_F(ControlTest, QueuesAreListedByPrefixInPages) {
  for (const char* name : {"a", "eu/c", "eu/a", "eu/b", "us/a"}) Do(ScheduleTask{name});
  const ListQueues::Result first = Do(ListQueues{"eu/", 2});
  const ListQueues::Result last = Do(ListQueues{"eu/", 2, first.next_page_token});
  const auto named = [](const char* name) { return testing::Field(&QueueSummary::name, name); };
  EXPECT_THAT(first.queues, ElementsAre(named("eu/a"), named("eu/b")));
  EXPECT_THAT(last.queues, ElementsAre(named("eu/c")));
  EXPECT_EQ(last.next_page_token, "");
}

TEST_F(ControlTest, APurgeTakesOneStateInSlices) {
  for (int i = 0; i < 1'003; ++i) Add("");
  const Delivery& leased = Pop();
  PurgeTasks purge{"q", TaskState::kPending};
  EXPECT_TRUE(purge.Continue(Do(purge)));
  EXPECT_FALSE(purge.Continue(Do(purge)));
  EXPECT_EQ(purge.so_far.count, 1'002);
  EXPECT_EQ(Ack(leased), AckOutcome::kDone);
}

TEST_F(ControlTest, ARedriveEndsEvenIfItsTasksDieAgain) {
  Configure({.max_attempts = 1});
  for (int i = 0; i < 1'001; ++i) Add("");
  const auto kill_all = [&] {
    while (!PopIds().empty()) Advance(30s);
  };
  kill_all();
  RedriveTasks redrive{"q"};
  EXPECT_TRUE(redrive.Continue(Do(redrive)));
  kill_all();
  EXPECT_FALSE(redrive.Continue(Do(redrive)));
  EXPECT_EQ(redrive.so_far.count, 1'001);
}

TEST_F(ControlTest, ARedriveByIdSkipsTasksThatAreNotDead) {
  Configure({.max_attempts = 1});
  for (const char* id : {"a", "b", "c"}) Add(id);
  Nack(Pop());
  Nack(Pop());
  Pop();
  EXPECT_EQ(Do(RedriveTasks{"q", {"b", "c", "unknown"}}).count, 1);
  EXPECT_THAT(PopIds(), ElementsAre("b"));
}

TEST_F(ControlTest, APurgeSparesTasksThatArriveAfterItBegan) {
  Add("leased at first");
  const Delivery& leased = Pop();
  for (int i = 0; i < 2'500; ++i) Add("", 1h);
  PurgeTasks purge{"q", TaskState::kPending};
  ASSERT_TRUE(purge.Continue(Do(purge)));
  Nack(leased, 1h);
  size_t added = 0;
  do {
    for (const Duration delay : {0h, 1h, 2h}) Add("", delay);
    added += 3;
  } while (purge.Continue(Do(purge)));
  EXPECT_EQ(purge.so_far.count, 2'500);
  EXPECT_EQ(Summary().pending, added + 1);
}

TEST_F(ControlTest, APurgeSparesAQueueThatIsMadeAgain) {
  for (int i = 0; i < 1'500; ++i) Add("");
  PurgeTasks purge{"q", TaskState::kPending};
  ASSERT_TRUE(purge.Continue(Do(purge)));
  keyspace().DropAll();
  keyspace().Settle();
  for (int i = 0; i < 1'500; ++i) Add("");
  EXPECT_FALSE(purge.Continue(Do(purge)));
  EXPECT_EQ(Summary().pending, 1'500);
}

TEST_F(ControlTest, ARedriveSparesTasksThatDieAfterItBegan) {
  Configure({.max_attempts = 1});
  for (int i = 0; i < 1'001; ++i) Add(std::to_string(i));
  while (!PopIds().empty()) Advance(30s);
  Add("new");
  const Delivery& doomed = Pop();
  RedriveTasks redrive{"q"};
  ASSERT_TRUE(redrive.Continue(Do(redrive)));
  Do(CancelTask{"q", "1000"});
  Nack(doomed);
  EXPECT_FALSE(redrive.Continue(Do(redrive)));
  EXPECT_EQ(Get("new").state, TaskState::kDead);
}

TEST_F(ControlTest, AgeAndLatenessCountFromWhenATaskCouldFirstHaveBeenLeased) {
  Add("timer", 1h);
  Advance(10min);
  Do(RescheduleTask{"q", "timer", {}, -8h});
  Do(ScheduleTask{"q", "imported", "", wall() - 24h});
  EXPECT_EQ(Summary().oldest_due_age, 0s);
  Advance(2s);
  Do(RescheduleTask{"q", "timer", {}, -1h});
  Restart(3s);
  EXPECT_EQ(Summary().oldest_due_age, 5s);
  EXPECT_EQ(Pop().lateness, 5s);
  EXPECT_EQ(Pop().lateness, 5s);
}

TEST_F(ControlTest, ATaskThatJumpsTheLineDoesNotHideOneThatHasWaited) {
  Add("waiting");
  Advance(10min);
  Do(ScheduleTask{"q", "ahead", "", wall() - 24h});
  EXPECT_EQ(Summary().oldest_due_age, 10min);
}

TEST_F(ControlTest, APauseIsNotCountedAsLateness) {
  Do(PauseQueue{"q"});
  Add("a");
  Advance(8h);
  Do(PauseQueue{"q", false});
  Advance(1s);
  EXPECT_EQ(Summary().oldest_due_age, 1s);
  EXPECT_EQ(Pop().lateness, 1s);
}

}  // namespace
}  // namespace rung
